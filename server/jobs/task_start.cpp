#include "server/jobs/task_start.h"

#include <algorithm>

namespace hone::server {
namespace {

bool is_generated(const Record& trial) { return !is_vendor_library(trial.template_name); }
bool is_current(const Record& trial) { return is_generated(trial) && !trial.stale; }

/// The configs whose latest trial failed by a worker's fault.
std::vector<Record> never_really_tried(std::span<const Record> trials) {
  std::map<std::pair<std::string, Config>, const Record*> latest;
  for (const Record& trial : trials) latest[{trial.template_name, trial.config}] = &trial;
  std::vector<Record> untried;
  for (const auto& [name, trial] : latest) {
    if (was_workers_fault(*trial) && is_generated(*trial)) untried.push_back(*trial);
  }
  return untried;
}

bool is_content_with(const JobContext& job, const Convergence& convergence) {
  if (job.options.retune || !job.options.template_name.empty()) return false;
  return convergence.reason == kBudgetSpent ? job.has_default_budget() : job.extra_patience() <= 0;
}

bool asks_for_more(const JobContext& job, int64_t tried) {
  const TuningOptions& options = job.options;
  return options.retune || !options.template_name.empty() || options.time_s > 0 ||
         options.trials > tried || (options.trials == 0 && job.extra_patience() > 0);
}

void drop_what_no_longer_holds(std::vector<Record>& trials, const JobContext& job, bool converged) {
  // A sick worker or too short a --timeout fails every config, and must not bar a task for good.
  const bool doubts_failures =
      job.options.retune || std::ranges::none_of(trials, [](const Record& trial) {
        return trial.result.outcome == Outcome::kOk && is_current(trial);
      });
  std::erase_if(trials, [&](const Record& trial) {
    const bool foreign = !job.fleet.toolchains.contains(trial.toolchain);
    if (!is_generated(trial)) return foreign;
    if (trial.stale || trial.outdated) return true;
    const Outcome outcome = trial.result.outcome;
    if (depends_on_toolchain(outcome)) {
      return foreign || (was_workers_fault(trial) && trial.job != job.id);
    }
    const bool doubted = doubts_failures || (outcome == Outcome::kTimeout && !converged);
    return outcome != Outcome::kOk && doubted && trial.job != job.id;
  });
}

}  // namespace

TaskStart decide_start(StoredTask stored, const JobContext& job, std::string_view templates_hash) {
  TaskStart start{.retries = never_really_tried(stored.trials)};
  start.renews_convergence = stored.has_outdated && stored.convergence && start.retries.empty();
  std::erase_if(start.retries,
                [&](const Record& trial) { return trial.stale || trial.job == job.id; });
  start.was_converged =
      (stored.has_best_generated || stored.has_outdated) && start.retries.empty() &&
      stored.convergence && is_content_with(job, *stored.convergence) &&
      (start.renews_convergence || stored.convergence->templates_hash.starts_with(templates_hash));
  start.searches =
      !start.was_converged &&
      (stored.has_outdated ? asks_for_more(job, std::ranges::count_if(stored.trials, is_generated))
                           : !job.options.confirms_only);
  if (!stored.has_outdated && !job.options.template_name.empty()) {
    start.most_to_confirm = 0;  // An imported record can wait for a job about the whole task.
  } else if (!stored.has_outdated && start.searches && job.options.trials > 0) {
    const int64_t left = job.options.trials - std::ranges::count_if(stored.trials, is_current);
    start.most_to_confirm = std::max<int64_t>(left, 0);
  }
  drop_what_no_longer_holds(stored.trials, job, start.was_converged);
  start.kept = std::move(stored.trials);
  return start;
}

}  // namespace hone::server
