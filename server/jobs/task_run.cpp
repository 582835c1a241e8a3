#include "server/jobs/task_run.h"

#include <fmt/format.h>

#include <algorithm>

#include "authored/kernel_operator.h"
#include "server/jobs/learner.h"
#include "server/jobs/task_start.h"
#include "workload/host_reference.h"

namespace hone::server {
namespace {

constexpr int kMostLeadersRebuilt = 4;

}  // namespace

std::string TaskRun::templates_hash() const {
  return applicable_templates_hash(job_.catalogue.templates, plan_.workload, job_.device);
}

bool TaskRun::open() {
  key_ = key();
  std::string claim =
      fmt::format("{} {} {}", key_.device, to_text(key_.cache), to_key(key_.workload));
  if (!environment_.claims.insert(claim).second) {
    progress_.message = "waiting for another job that is tuning this workload";
    return false;
  }
  claim_ = std::move(claim);
  progress_ = {.state = JobState::kRunning};
  finalists_.emplace(environment_.db, key_, job_.has_kernels());
  if (!job_.has_kernels() && standing().best && standing().best->is_authored()) {
    // A final without that kernel would take the place of the one that it won.
    progress_.message =
        fmt::format("the authored kernel {} serves it, so only a job with --kernel tunes it again",
                    standing().best->template_name);
    end(JobState::kDone);
    return true;
  }
  // A range's final costs as much as the default budget's whole search of it, which ends sooner.
  constexpr double kRangesWaitS = 60;
  if (plan_.workload.is_ranged() && job_.has_default_budget()) {
    pacer_.hold_until(environment_.now_s() + kRangesWaitS);
  }
  load_stored();
  count_closing_entries();
  queue_sweeps();
  if (was_converged_) progress_.message = "its search had converged";
  return true;
}

void TaskRun::load_stored() {
  ScheduleWriter& db = environment_.db;

  std::vector<Record> trials = db.trials({key_.device, key_.workload, key_.cache, false});
  std::erase_if(trials, [&](const Record& trial) {
    return !can_build(trial) || trial.result.message.starts_with(kReferenceFailed);
  });
  for (Record& trial : trials) {
    trial.stale =
        (trial.stale && !trial.is_authored()) ||
        (trial.timing_version < kTimingVersion && !is_vendor_library(trial.template_name));
  }
  for (Record& baseline : carry_vendor_over(db, key_, job_.id, job_.fleet.toolchains)) {
    finalists_->offer(std::move(baseline));
  }
  Confirmation confirmation(db, key_);
  confirmation.keep_if([&](const Record& record) { return can_build(record); });
  const std::optional<Convergence> convergence = db.convergence(key_);
  TaskStart start =
      decide_start({std::move(trials), convergence, standing().best_generated.has_value(),
                    confirmation.has_outdated()},
                   job_, templates_hash());
  if (start.renews_convergence) db.set_convergence(key_, {templates_hash(), convergence->reason});
  was_converged_ = start.was_converged;
  search_.set_wanted(start.searches);
  search_.plan_retries(std::move(start.retries));
  confirmation.keep_first(start.most_to_confirm);
  for (const Record& record : confirmation.records()) {
    queue_.add({SearchWork{kNoPoint, record.template_name, record.config}});
  }
  if (!confirmation.records().empty()) confirmation_ = std::move(confirmation);
  for (Record& trial : start.kept) {
    count(trial);
    const bool can_run = trial.result.outcome == Outcome::kOk && !trial.artifact_hash.empty();
    if (can_run && !(trial.outdated && trial.role == RecordRole::kCandidate))
      finalists_->offer(trial);
    if (!is_vendor_library(trial.template_name)) search_.remember(std::move(trial));
  }
}

bool TaskRun::can_build(const Record& record) const {
  const Template* family = job_.catalogue.find_template(record.template_name);
  return !record.is_authored() || (family != nullptr && family->hash() == record.template_hash);
}

void TaskRun::count(const Record& trial) {
  progress_.count(trial, trial.job == job_.id && (search_.is_wanted() || !confirmation_));
}

/// No library knows an authored kernel, and a fusion's peer is the layers that it stands for.
bool TaskRun::wants_vendor() const {
  return !job_.options.no_vendor && !plan_.is_fusion && !authored::is_authored(plan_.workload);
}

void TaskRun::queue_sweeps() {
  const bool renews_own = confirmation_ && confirmation_->has_outdated();
  if (!wants_vendor() || (job_.options.confirms_only && !renews_own)) return;
  // A range is never served a vendor's call, so that is timed only for comparison.
  left_vendor_out_ = plan_.is_lesser_range && !job_.fleet.libraries.empty() &&
                     job_.has_default_budget() && !job_.options.retune;
  if (left_vendor_out_) return;
  sweeps_.begin(environment_.db, key_, renews_own);
}

/// A leader that is being built again counts as a sweep does.
bool TaskRun::awaits_vendor() const {
  const int rebuilt = confirmation_ ? 0 : queue_.unfinished(WorkKind::kSearch) - search_.pending();
  return is_running() && queue_.unfinished(WorkKind::kSweep) + rebuilt > 0;
}

void TaskRun::record_trial(const Work& work, TrialReport report, Worker& worker) {
  Record record{.key = key_,
                .job = job_.id,
                .config = std::move(report.config),
                .role = report.role,
                .result = std::move(report.result),
                .toolchain = worker.info.toolchain,
                .artifact_hash = std::move(report.artifact.hash),
                .deterministic = report.artifact.deterministic,
                .workspace_bytes = report.artifact.workspace_bytes,
                .arithmetic = std::move(report.artifact.arithmetic)};
  if (const auto* trial = std::get_if<SearchWork>(&work.what)) {
    const Template* family = find_among(job_.catalogue.templates, trial->template_name);
    record.template_name = trial->template_name;
    record.template_hash = family != nullptr ? family->hash() : "";
    record.config = trial->config;
    record.role = RecordRole::kCandidate;
    queue_.finish(WorkKind::kSearch);
    if (trial->point != kNoPoint) search_.record(*trial, record.result);
  } else {
    record.template_name = std::get<SweepWork>(work.what).library;
  }
  record.withheld = record.is_authored() && environment_.db.kernels().withholds(record);
  record.id = environment_.db.add_trial(record);
  worker.checks.note_trial(record.id,
                           record.result.outcome == Outcome::kOk || record.is_authored());
  count(record);
  sweeps_.note_trial(record);
  hit_timeout_ |= record.result.outcome == Outcome::kTimeout && job_.options.timing.timeout_s > 0;
  const bool confirms = confirmation_ && !is_vendor_library(record.template_name);
  if (confirms) search_.remember(record);
  if (record.result.message.starts_with(kReferenceFailed))
    return cut_off(record.result.message, false);
  if (record.result.outcome != Outcome::kOk) return;
  if (confirms) finalists_->force_entry(record.artifact_hash);
  finalists_->offer(std::move(record), std::move(report.artifact.bytes));
  count_closing_entries();
  pacer_.note_valid_trial();
}

void TaskRun::record_final(const FinalWork& work, const Lease& lease, Worker& worker) {
  std::vector<FinalEntry> entries;
  for (const auto& [index, result] : lease.received) {
    const Record& record = work.entries.at(index);
    entries.push_back({record.id, record.template_name, record.artifact_hash, result});
    if (result.outcome == Outcome::kOk) continue;
    progress_.count_failed_finalist(record, result);
    search_.note_failed_finalist(record, result);
  }
  const int64_t id = finalists_->record_final(job_.id, worker.info.toolchain, entries);
  worker.checks.note_final(id, standing().entries.size() == entries.size());
  queue_.finish(WorkKind::kFinal);
  if (confirmation_) end_confirmation();
  count_closing_entries();
  pacer_.note_final(lease.granted_s, environment_.now_s());
}

void TaskRun::hand_back(Work work, const Worker& worker, const Fault& fault) {
  if (!work.faults.note(fault, worker, job_.fleet, environment_.now_s())) {
    queue_.put_back(std::move(work));
    return;
  }
  // Nothing is stored, since the fault may well not be the item's.
  queue_.finish(work.kind());
  const auto* trial = std::get_if<SearchWork>(&work.what);
  if (const auto* sweep = std::get_if<SweepWork>(&work.what)) {
    progress_.vendor_message =
        fmt::format("no worker could try {}: {}", sweep->library, fault.message);
  } else if (trial == nullptr) {
    cut_off("no worker could run its final: " + fault.message, false);
  } else if (trial->point == kNoPoint) {
    // A final without it would take the place of the one that remembers it.
    cut_off("no worker could confirm its records: " + fault.message, false);
  } else {
    search_.set_aside(*trial, fault.message);
  }
}

void TaskRun::advance() {
  if (!is_running()) return;
  search_.end_if_over();
  sweeps_.follow_up(progress_, search_.is_wanted());
  if (out_of_time_ && queue_.wants(WorkKind::kSearch) && has_candidate()) keep_only_finals();
  queue_.drop_impossible_sweeps(job_.fleet);
  if (queue_.unfinished(WorkKind::kFinal) > 0) return;
  const bool awaits_trials = queue_.unfinished(WorkKind::kSearch) > 0;
  if (confirmation_) {
    if (awaits_trials || queue_final(closing_size())) return;
    end_confirmation();
  }
  if (search_.is_wanted() || awaits_trials || queue_.unfinished(WorkKind::kSweep) > 0) {
    const bool has_best = standing().best.has_value();
    if (pacer_.take_turn(has_best, environment_.now_s()) && has_candidate()) queue_final({});
  } else if (!queue_lost_leader() && !queue_final(closing_size())) {
    conclude();
  }
}

void TaskRun::end_confirmation() {
  confirmation_->carry_pin_over(environment_.db, standing());
  confirmation_.reset();
  if (search_.is_wanted() || !queue_.wants(WorkKind::kSearch)) return;
  if (standing().best_generated) {
    progress_.message = "its stored configs were checked again, with no search";
    return;
  }
  progress_.message = "none of its stored configs passed";
  was_converged_ = false;
  search_.set_wanted(!job_.options.confirms_only);
}

void TaskRun::keep_only_finals() {
  queue_.keep_only_finals();
  search_.end("the time limit was reached");
  if (progress_.vendor_trials == 0 && !job_.fleet.libraries.empty() && wants_vendor()) {
    progress_.vendor_message = "the time limit came first";
  }
}

FinalSize TaskRun::closing_size() const {
  if (job_.device.kind == DeviceKind::kCpu) return {.generated = 2};
  if (!job_.has_default_budget() || job_.has_kernels()) return {.generated = 5, .vendor = 2};
  return {.generated = 3, .vendor = 1};
}

void TaskRun::count_closing_entries() {
  if (job_.options.time_s > 0) closing_entries_ = finalists_->entries_due(closing_size());
}

bool TaskRun::queue_final(FinalSize size) {
  if (finalists_->entries_due(size) == 0) return false;
  std::vector<Record> entries = finalists_->prepare_final(size);
  if (entries.empty()) return false;
  queue_.add({FinalWork{std::move(entries)}});
  return true;
}

/// Only finalists' artifacts are stored, so a leader from a job that was cut short has to be built
/// again before it can enter a final. So has one that leads because many others failed theirs.
bool TaskRun::queue_lost_leader() {
  if (!queue_.wants(WorkKind::kSearch) || leaders_rebuilt_ == kMostLeadersRebuilt) return false;
  const int limit = job_.options.trials;
  if (limit > 0 && search_.finished() >= limit && standing().best_generated) return false;
  std::optional<SearchWork> leader = search_.leader();
  if (!leader || finalists_->has(leader->template_name, leader->config)) return false;
  queue_.add({std::move(*leader)});
  ++leaders_rebuilt_;
  return true;
}

void TaskRun::conclude() {
  // Both are stored only now that their leaders have been through a final, and so are kept.
  ScheduleWriter& db = environment_.db;
  if (!hit_timeout_) sweeps_.store(db, key_);
  if (search_.has_converged() && !hit_timeout_ && standing().best_generated) {
    db.set_convergence(key_, {templates_hash(), progress_.message});
  }

  const std::optional<SearchWork> leader = search_.leader();
  if (leader && !job_.options.template_name.empty()) {
    // Another template's record may be best, and the user asked about this one.
    progress_.message = fmt::format("{} {} took {:.4g} us", leader->template_name,
                                    hone::to_text(leader->config), leader->leader_us);
  }
  if (!standing().best_generated &&
      progress_.message.find(progress_.last_failure) == std::string::npos) {
    progress_.message += "; the last failure was " + progress_.last_failure;
  }
  const auto withheld = std::ranges::find_if(standing().entries, &Record::withheld);
  const bool has_withheld = withheld != standing().entries.end();
  if (has_withheld && job_.has_kernels()) {
    progress_.withheld =
        fmt::format("{} took {:.4g} us, and is not served until an admin runs `tunectl allow {}`",
                    withheld->template_name, withheld->result.latency_us, withheld->id);
  }
  // An earlier source may still be served, and that is no success of this one's.
  const bool has_result = job_.has_kernels()
                              ? progress_.outcomes[0] > 0 && (standing().best || has_withheld)
                              : standing().best.has_value();
  const bool succeeded = has_result && (leader || !job_.options.config);
  end(succeeded ? JobState::kDone : JobState::kFailed);
}

void TaskRun::cut_off(const std::string& reason, bool cancelled) {
  if (has_ended(progress_.state)) return;
  progress_.message = reason;
  if (!finalists_ && !job_.device.model.empty() && !cancelled) {
    standing_ = environment_.db.standing(key());
  }
  const JobState outcome = standing().best ? JobState::kDone : JobState::kFailed;
  end(cancelled ? JobState::kCancelled : outcome);
}

void TaskRun::end(JobState state) {
  progress_.state = state;
  if (finalists_) standing_ = finalists_->standing();
  finalists_.reset();
  confirmation_.reset();
  search_.release();
  queue_ = {};
  release_claim();
}

}  // namespace hone::server
