#include "tunectl/print/task_cells.h"

#include <fmt/format.h>

#include "common/text.h"
#include "workload/range.h"
#include "workload/trial.h"

namespace hone {

std::string nodes_cell(const v1::TaskStatus& task) {
  constexpr size_t kMostBytes = 28;
  if (task.nodes().empty()) return "-";
  const std::string first = clean_text(task.nodes(0), kMostBytes);
  return task.nodes_size() == 1 ? first : fmt::format("{} +{}", first, task.nodes_size() - 1);
}

std::string shape_cell(const v1::TaskStatus& task, const Operators& operators) {
  return summary(operators.parse(task.workload()));
}

std::string trials_cell(const v1::TaskStatus& task) {
  std::vector<std::string> counts;
  for (int outcome = 0; outcome < std::min(kOutcomeCount, task.trials_by_outcome_size());
       ++outcome) {
    if (const int64_t count = task.trials_by_outcome(outcome); count > 0) {
      counts.push_back(fmt::format("{} {}", count, to_text(static_cast<Outcome>(outcome))));
    }
  }
  return fmt::format("{}", fmt::join(counts, ", "));
}

std::string speedup_cell(double vendor_us, double our_us) {
  return vendor_us > 0 && our_us > 0 ? fmt::format("{:.2f}x", vendor_us / our_us) : "-";
}

std::string latency_cell(double latency_us) {
  return latency_us > 0 ? fmt::format("{:.2f}", latency_us) : "-";
}

std::string tflops_cell(double flops, double latency_us) {
  if (latency_us <= 0) return "-";
  const double tflops = flops / latency_us / 1e6;
  return fmt::format("{:.{}f}", tflops, tflops < 1 ? 3 : 1);
}

}  // namespace hone
