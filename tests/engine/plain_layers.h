// Layers of any precision as plain loops on the host, from docs/workloads.md. With them, the plans
// that only a GPU has kernels for can be checked with no GPU.
#pragma once

#include "engine/compiler/compiler.h"

namespace hone::test {

/// Its kernels call back into this program, which must export its symbols.
class PlainLayers {
 public:
  explicit PlainLayers(const std::vector<Workload>& workloads);
  engine::ChosenKernel operator()(const Workload& workload) const;

 private:
  std::vector<Workload> workloads_;
  Recipe shared_;  ///< Its binary has an entry for each workload.
};

}  // namespace hone::test
