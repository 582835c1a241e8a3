#include "server/fleet/worker_checks.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <utility>

#include "common/error.h"

namespace hone::server {
namespace {

/// Well above what a card loses when it is hot. A CPU is shared, so its speed is not judged.
constexpr double kMostSlowdown = 1.5;
/// Between looks for a kernel, and between the checks of a benched worker.
constexpr double kCheckRetryS = 2;
/// Well below the failures after which a search gives up.
constexpr int kSuspiciousFailures = 4;
constexpr size_t kKnownGoodChoices = 3;
constexpr int64_t kKnownGoodKeys = 200;

bool has_sound_artifact(const ScheduleReader& db, const Record& record) {
  try {
    return db.artifact(record.artifact_hash).has_value();
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

void WorkerChecks::note_trial(int64_t trial, bool ok) {
  if (period_s_ > 0) unchecked_.trials.push_back(trial);
  failed_in_a_row_ = ok ? 0 : failed_in_a_row_ + 1;
  if (!ok && failed_in_a_row_ % kSuspiciousFailures == 0) next_s_ = 0;
}

void WorkerChecks::note_final(int64_t final_id, bool all_ok) {
  if (period_s_ > 0) unchecked_.finals.push_back(final_id);
  if (!all_ok) next_s_ = 0;
}

bool WorkerChecks::doubts(Work& work, const ItemReport& report) {
  if (work.kind() != WorkKind::kSearch || (report.trials.empty() && report.fault.empty()))
    return false;
  std::optional<Outcome> outcome;
  if (!report.trials.empty()) outcome = report.trials.front().result.outcome;
  if (period_s_ > 0 && !is_in_doubt()) {
    compiler_.note(outcome);
    if (is_in_doubt()) next_s_ = 0;
  }
  return outcome != Outcome::kOk && is_in_doubt() && !std::exchange(work.was_doubted, true);
}

/// Each failure moves on to another kernel, so one that is flaky cannot keep a worker benched.
void WorkerChecks::choose_known_good(const ScheduleReader& db, const WorkerInfo& worker) {
  const std::string device = device_name(worker.device);
  std::vector<Record> choices;
  for (const TaskKey& key : db.keys(kKnownGoodKeys)) {
    if (key.device != device || key.imported) continue;
    std::optional<Record> best = db.standing(key).best_generated;
    if (!best || best->is_authored() || best->timing_version != kTimingVersion ||
        best->toolchain != worker.toolchain || !has_sound_artifact(db, *best))
      continue;
    choices.push_back(std::move(*best));
    if (choices.size() == kKnownGoodChoices) break;
  }
  if (!choices.empty()) known_good_ = choices[failures_ % choices.size()];
}

std::optional<LeaseItem> WorkerChecks::take_check(const ScheduleReader& db,
                                                  const WorkerInfo& worker, double now_s) {
  if (period_s_ == 0 || now_s < next_s_) return std::nullopt;
  if (has_passed_ && unchecked_.empty() && !is_in_doubt()) return std::nullopt;
  next_s_ = now_s + kCheckRetryS;
  if (is_in_doubt()) return compiler_.take_check(db.catalogue(), worker.device);
  if (!known_good_ || !benched_.empty()) choose_known_good(db, worker);
  if (!known_good_) return std::nullopt;
  return LeaseItem{.workload = known_good_->key.workload,
                   .timing = {.cache = known_good_->key.cache},
                   .work = {FinalWork{{*known_good_}}}};
}

std::optional<ResultIds> WorkerChecks::judge(const LeaseItem& check, const ItemReport& report,
                                             const WorkerInfo& worker, double now_s) {
  const bool was_benched = !benched().empty();
  ResultIds suspect = evaluate(check, report, worker, now_s);
  if (was_benched && benched().empty()) {
    spdlog::info("worker {} passed its check, and works again", worker.label);
  }
  if (benched().empty() || (was_benched && suspect.empty())) return std::nullopt;
  spdlog::warn("worker {} is benched, and its last {} trials and {} finals are discarded: {}",
               worker.label, suspect.trials.size(), suspect.finals.size(), benched());
  return suspect;
}

ResultIds WorkerChecks::evaluate(const LeaseItem& check, const ItemReport& report,
                                 const WorkerInfo& worker, double now_s) {
  next_s_ = now_s + kCheckRetryS;
  const bool is_of_compiler = check.work.kind() == WorkKind::kSearch;
  if (is_of_compiler) compiler_.judge(report);
  if (report.trials.empty()) return {};  // A fault says nothing of what it has measured.
  if (is_of_compiler) return is_in_doubt() ? std::exchange(unchecked_, {}) : ResultIds{};
  const TrialResult& result = report.trials.front().result;
  const double known_us = known_good_.value().result.latency_us;
  const bool is_fast = result.latency_us <= kMostSlowdown * known_us;
  benched_.clear();
  if (result.outcome != Outcome::kOk) {
    benched_ = fmt::format("a kernel that is known to be good failed: {}: {}",
                           to_text(result.outcome), result.message);
  } else if (!is_fast && worker.device.kind != DeviceKind::kCpu) {
    benched_ = fmt::format("a kernel that is known to take {:.4g} us took {:.4g} us", known_us,
                           result.latency_us);
  }
  has_passed_ = benched_.empty();
  ResultIds judged = std::exchange(unchecked_, {});
  if (has_passed_) {
    next_s_ = is_in_doubt() ? 0 : now_s + period_s_;
    return {};
  }
  ++failures_;
  return judged;
}

}  // namespace hone::server
