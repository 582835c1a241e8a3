// One job, from waiting for a worker to its end: its tasks, its clock and its state.
#pragma once

#include "server/jobs/trainer.h"

namespace hone::server {

class Job {
 public:
  Job(Environment& environment, int64_t id, JobPlan plan);
  Job(const Job&) = delete;

  /// Begins once there is a worker for its device, opens and ends tasks, and keeps to the budget.
  void advance(const Leases& leases);
  /// `state` is kCancelled or kFailed; or kDone, which is kFailed if any task has no best.
  void end(JobState state, const std::string& reason);
  /// Fails it even if it has ended: its latest results did not reach the disk.
  void lose_results(const std::string& reason);
  std::optional<Assignment> take(WorkKind kind, const Worker& worker) {
    return group_.take(kind, worker);
  }

  int64_t id() const { return context_.id; }
  JobState state() const { return state_; }
  const std::string& message() const { return message_; }
  const std::string& device() const { return device_name_; }
  /// Without its tasks.
  const JobPlan& plan() const { return plan_; }
  const std::deque<TaskRun>& tasks() const { return tasks_; }
  TaskRun& task(size_t index) { return tasks_[index]; }
  JobClock& clock() { return clock_; }
  double elapsed_s() const { return clock_.elapsed_s(); }
  double progress() const { return progress_; }
  bool has_lost_results() const { return lost_results_; }

  /// For sharing workers fairly; the job table keeps them.
  int held = 0;
  int64_t last_fence = 0;

 private:
  bool begin(const Leases& leases);
  void add_notices_for_author();

  JobContext context_;
  JobPlan plan_;
  JobClock clock_;
  std::deque<TaskRun> tasks_;
  TaskGroup group_{context_, clock_};
  std::shared_ptr<Trainer> trainer_;  ///< Until it ends.
  JobState state_ = JobState::kQueued;
  std::string message_;
  std::string device_name_;
  double progress_ = 0;
  bool lost_results_ = false;
};

}  // namespace hone::server
