// What a job's status shows of one task: its state, and its trials counted by outcome.
#pragma once

#include <array>

#include "schedule_db/record.h"

namespace hone::server {

struct TaskProgress {
  /// `is_new` if it counts against this job's budget.
  void count(const Record& trial, bool is_new);
  /// Moves a trial that was counted as ok to the outcome that it had in a final.
  void count_failed_finalist(const Record& trial, const TrialResult& result);

  JobState state = JobState::kQueued;
  std::string message;
  std::string vendor_message;
  std::string withheld;      ///< What to tell the author of a finalist that is not served.
  std::string last_failure;  ///< Of a generated kernel,
  std::array<int64_t, kOutcomeCount> outcomes{};  ///< as are these.
  int64_t new_trials = 0;
  int64_t vendor_trials = 0;
  double leader_us = 0;
};

}  // namespace hone::server
