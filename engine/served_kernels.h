// The best kernels that Hone's public client serves, and the fallback where it has none.
#pragma once

#include <hone/client.h>

#include <map>

#include "engine/compiler/compiler.h"

namespace hone::engine {

class ServedKernels final : public KernelSource {
 public:
  /// Only asks; nothing is compiled yet. Throws if a workload has no kernel at all.
  ServedKernels(const client::ClientOptions& records, const std::vector<Workload>& workloads,
                const LocalDevice& target, bool no_vendor = false);

  const hone_answer_info& info(const Workload& workload) const;
  std::vector<std::string> nodes_on_fallback(const Plan& plan) const;

  ChosenKernel kernel_for(const Workload& workload) const override;

 private:
  std::map<std::string, client::Answer> answers_;
};

}  // namespace hone::engine
