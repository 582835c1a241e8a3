// Sources that list workloads and have no graph. Each reader takes text from decode_text, and
// throws kBadInput with the line's number.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "graph/task.h"
#include "workload/operators.h"

namespace hone {

/// Begins a line whose workload is one of TaskList::fusions.
inline constexpr std::string_view kFusionPrefix = "fusion:";

struct ListedWorkload {
  std::string name;
  Workload workload;
  bool is_fusion = false;
};

struct WorkloadList {
  std::vector<ListedWorkload> entries;
  std::vector<SkippedNode> skipped;
  std::vector<std::string> notices;

  /// Names the workload after its line. Throws kBadInput past kMaxNodes.
  void add(size_t line, Workload workload);
};

WorkloadList read_workload_text(std::string_view text, const Operators& operators);

bool is_deepbench_header(std::string_view line);
WorkloadList read_deepbench(std::string_view text);

WorkloadList read_autotvm_tasks(std::string_view text);

}  // namespace hone
