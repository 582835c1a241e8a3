#include "tunectl/jobs/predicted_pass.h"

#include <map>

#include "common/error.h"
#include "engine/compiler/plans.h"
#include "report/job_totals.h"

namespace hone {
namespace {

std::optional<engine::Plans> plans_of(const Source& source) {
  if (source.path.empty() || source.options.has_ranges() || source.options.batches.size() > 1)
    return std::nullopt;
  try {
    return engine::Plans(source.path, source.bytes, {source.options}, false);
  } catch (const Error&) {
    return std::nullopt;  // Its layers can be tuned all the same, and `run` says what is amiss.
  }
}

}  // namespace

std::optional<PredictedPass> predict_pass(const Source& source, const v1::JobStatus& status,
                                          const Device& device) {
  std::optional<engine::Plans> plans = plans_of(source);
  if (!plans) return std::nullopt;
  std::map<std::string, double> times_us;
  for (const auto* tasks : {&status.tasks(), &status.fusions()}) {
    for (const v1::TaskStatus& task : *tasks) {
      if (task.standing().has_best())
        times_us[task.workload()] = latency_of(task.standing().best());
    }
  }
  const engine::RecordTimes records = [&](const Workload& workload) -> std::optional<double> {
    const auto found = times_us.find(to_text(workload));
    return found == times_us.end() ? std::nullopt : std::optional(found->second);
  };
  plans->take_fusions(records, device);
  const std::optional<double> pass_us = predicted_pass_us(plans->last(), records, device);
  if (!pass_us) return std::nullopt;
  PredictedPass pass{*pass_us, plans->last().steps.size()};
  for (const Workload& workload : plans->last().workloads())
    pass.workloads.insert(to_text(workload));
  return pass;
}

}  // namespace hone
