// The best kernels that Hone's public client serves, and the fallback where it has none.
#pragma once

#include <hone/client.h>

#include <map>
#include <set>

#include "engine/compiler/compiler.h"

namespace hone::engine {

class ServedKernels {
 public:
  /// Only asks; nothing is compiled yet. Throws if a layer has no kernel at all.
  ServedKernels(const client::ClientOptions& records, const Plans& plans, const LocalDevice& target,
                bool no_vendor = false, bool for_tuning = false);

  bool has_record(const Workload& workload) const { return times()(workload).has_value(); }
  /// Whether it has no record, and could get one. Needs `for_tuning`.
  bool awaits_tuning(const Workload& workload) const;
  /// For Plans::take_fusions. Any thread may call the result, while this lives.
  RecordTimes times() const;
  std::vector<std::string> nodes_on_fallback(const Plans& plans) const;

  /// Those of the plans' kernels that have no binary, side by side. This must outlive the result.
  KernelSource compile(const Plans& plans) const;

 private:
  struct Served {
    client::Answer answer;
    bool is_ranged = false;  ///< Whether it was asked for as a range.
  };

  std::vector<Served> served_;
  std::map<std::string, size_t> index_of_;  ///< By the text of each exact workload.
  std::set<std::string> with_no_template_;  ///< Fusions.
};

}  // namespace hone::engine
