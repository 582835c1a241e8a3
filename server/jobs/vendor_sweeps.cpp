#include "server/jobs/vendor_sweeps.h"

#include <algorithm>

namespace hone::server {
namespace {

/// First picks that are slower than the search's leader by this much leave no engine a chance.
constexpr double kFarBehind = 1.35;
/// The leader of so many trials is seldom more than a tenth from the best.
constexpr int64_t kTrialsToJudgeBy = 6;

}  // namespace

void VendorSweeps::begin(const ScheduleReader& db, const TaskKey& key, bool only_whole) {
  may_be_served_ = !key.workload.is_ranged();
  const auto has_swept = [&](const std::string& name) {
    return std::ranges::any_of(job_.fleet.toolchains, [&](const std::string& toolchain) {
      return db.has_sweep(key, name, toolchain);
    });
  };
  const bool is_brief = job_.has_default_budget() && !job_.options.retune && !only_whole;
  for (const std::string& library : job_.fleet.libraries) {
    if (has_swept(library) || (is_brief && has_swept(first_picks_of(library)))) continue;
    // Under a time limit a whole sweep may never have its turn.
    queue_.add({SweepWork{library, is_brief || job_.options.time_s > 0}});
  }
}

void VendorSweeps::note_trial(const Record& trial) {
  const double latency_us = trial.result.latency_us;
  if (trial.result.outcome != Outcome::kOk || !is_vendor_library(trial.template_name)) return;
  least_us_ = least_us_ == 0 ? latency_us : std::min(least_us_, latency_us);
}

void VendorSweeps::finish(const SweepWork& work, const std::string& toolchain) {
  if (!work.first_picks_only) {
    finished_.emplace_back(work.library, toolchain);
  } else if (job_.has_default_budget()) {
    finished_.emplace_back(first_picks_of(work.library), toolchain);
    held_back_.push_back(work.library);
  } else {
    queue_.add({SweepWork{work.library}});
  }
  queue_.finish(WorkKind::kSweep);
}

void VendorSweeps::follow_up(const TaskProgress& progress, bool is_searching) {
  if (held_back_.empty() || queue_.unfinished(WorkKind::kSweep) > 0) return;
  if (is_searching && progress.outcomes[0] < kTrialsToJudgeBy) return;
  const bool is_far_behind = progress.leader_us > 0 && least_us_ > kFarBehind * progress.leader_us;
  if (least_us_ > 0 && (is_far_behind || !may_be_served_)) return;
  for (const std::string& library : std::exchange(held_back_, {})) queue_.add({SweepWork{library}});
}

void VendorSweeps::store(ScheduleWriter& db, const TaskKey& key) const {
  for (const auto& [name, toolchain] : finished_) db.add_sweep(key, name, toolchain);
}

}  // namespace hone::server
