// What a model's plans would have tuned, as lines of a list of workloads.
#pragma once

#include "engine/compiler/plans.h"

namespace hone::engine {

struct ListedLayer {
  std::string node, range;
  bool is_fusion = false;
};

/// Each once, and only those whose own workload is `wanted`. The CPU has no use for fusions.
std::vector<ListedLayer> layers_to_tune(const Plans& plans, DeviceKind device,
                                        const std::function<bool(const Workload&)>& wanted);

}  // namespace hone::engine
