// How a task begins: what is stored decides what is left to do.
#include <algorithm>
#include <limits>

#include "common/error.h"
#include "server/task_run.h"
#include "tuner/budget.h"

namespace hone::server {
namespace {

constexpr std::string_view kBudgetSpent = "the job's budget of trials was spent";

/// These outcomes say nothing of another compiler or library.
bool depends_on_toolchain(Outcome outcome) {
  return outcome == Outcome::kCompileError || outcome == Outcome::kUnsupported;
}

std::string why_no_config(std::span<const Template* const> templates, const TuningOptions& options,
                          const Workload& workload, const Device& device) {
  std::string reasons;
  for (const Template* family : templates) {
    if (!options.template_name.empty() && family->name() != options.template_name) continue;
    const Objection objection = options.config
                                    ? why_illegal(*family, workload, device, *options.config)
                                    : family->why_not_applicable(workload, device);
    reasons += fmt::format("{}{}: {}", reasons.empty() ? "" : "; ", family->name(),
                           objection.value_or("no config fits the device"));
  }
  return "there is nothing legal to try (" + reasons + ")";
}

}  // namespace

bool TaskRun::open() {
  Environment& environment = job_.environment;
  key_ = {device_name(job_.device), plan_.workload, job_.options.timing.cache};
  std::string claim =
      fmt::format("{} {} {}", key_.device, to_text(key_.cache), to_key(key_.workload));
  if (!environment.claims.insert(claim).second) {
    progress_.message = "waiting for another job that is tuning this workload";
    return false;
  }
  claim_ = std::move(claim);
  progress_ = {.state = JobState::kRunning};
  finalists_.emplace(environment.db, key_);
  was_converged_ = has_converged();
  load_stored();
  count_closing_entries();
  queue_sweeps();
  searching_ = !was_converged_;
  if (was_converged_) progress_.message = "its search had converged";
  return true;
}

void TaskRun::load_stored() {
  std::vector<Record> records = job_.environment.db.trials(
      {.device = key_.device, .workload = key_.workload, .cache = key_.cache, .imported = false});
  // A sick worker or too short a --timeout fails every config, and must not bar a task for good.
  const bool doubts_failures =
      job_.options.retune || std::ranges::none_of(records, [](const Record& record) {
        return record.result.outcome == Outcome::kOk && !record.stale &&
               !is_vendor_library(record.template_name);
      });
  for (Record& record : records) {
    if (is_vendor_library(record.template_name)) {
      load_stored_vendor(record);
      continue;
    }
    const Outcome outcome = record.result.outcome;
    const bool foreign = !job_.fleet.toolchains.contains(record.toolchain);
    if (record.stale || (foreign && depends_on_toolchain(outcome))) continue;
    const bool failed_a_launch = outcome != Outcome::kOk && !depends_on_toolchain(outcome);
    const bool doubted = doubts_failures || (outcome == Outcome::kTimeout && !was_converged_);
    if (failed_a_launch && doubted && record.job != job_.id) continue;
    count(record);
    if (outcome == Outcome::kOk && !record.artifact_hash.empty()) finalists_->offer(record);
    stored_.push_back(std::move(record));
  }
}

void TaskRun::load_stored_vendor(const Record& record) {
  if (!job_.fleet.toolchains.contains(record.toolchain)) return;
  count(record);
  if (record.result.outcome == Outcome::kOk && !record.artifact_hash.empty()) {
    finalists_->offer(record);
  }
}

void TaskRun::queue_sweeps() {
  if (job_.options.no_vendor) return;
  for (const std::string& library : job_.fleet.libraries) {
    const bool swept = std::ranges::any_of(job_.fleet.toolchains, [&](const std::string& tools) {
      return job_.environment.db.has_sweep(key_, library, tools);
    });
    if (swept) continue;
    queue_.push_back({SweepWork{library}});
    ++unfinished_;
  }
}

int TaskRun::extra_patience() const {
  const int early_stop = job_.options.early_stop;
  if (early_stop < 0) return std::numeric_limits<int>::max();
  return early_stop == 0 ? 0 : early_stop - tuner::default_budget(job_.device, 1, 0).patience;
}

bool TaskRun::has_converged() const {
  const TuningOptions& options = job_.options;
  if (options.retune || !options.template_name.empty()) return false;
  const std::optional<Convergence> stored = job_.environment.db.convergence(key_);
  if (!stored || !finalists_->standing().best_generated) return false;
  const bool has_own_budget = options.time_s > 0 || options.trials > 0;
  if (stored->reason == kBudgetSpent ? has_own_budget : extra_patience() > 0) return false;
  return stored->templates_hash == applicable_templates_hash(job_.environment.settings.templates,
                                                             plan_.workload, job_.device);
}

void TaskRun::begin_search(SharedSpace space, const tuner::SearchOptions& options,
                           const tuner::Inheritance& inheritance) {
  if (space->size() == 0) {
    end_search(why_no_config(job_.environment.settings.templates, job_.options, plan_.workload,
                             job_.device));
    return;
  }
  space_ = std::move(space);
  search_ = std::make_unique<tuner::TaskSearch>(space_, options, inheritance);
  for (const Record& record : std::exchange(stored_, {})) {
    const std::optional<tuner::Point> point = space_->find(record.template_name, record.config);
    if (!point || job_.options.config) continue;  // A config that is asked for is measured again.
    const bool valid = record.result.outcome == Outcome::kOk;
    search_->record(*point, valid ? tuner::Latency(record.result.latency_us) : std::nullopt);
  }
  if (job_.options.retune) search_->renew_patience();
}

void TaskRun::note_budget_spent() {
  const tuner::TaskSearch* running = search();
  if (running != nullptr && running->log().pending() == 0 && running->log().best_us()) {
    end_search(std::string(kBudgetSpent), true);
  }
}

}  // namespace hone::server
