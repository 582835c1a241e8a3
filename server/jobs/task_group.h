// The tasks of a job that are searched together, under one budget of trials and one deadline, and
// which of them gets a worker next. A large job takes several groups in turn, to bound its memory.
#pragma once

#include "server/jobs/job_clock.h"
#include "server/jobs/task_run.h"

namespace hone::server {

struct Assignment {
  size_t task = 0;  ///< In the job.
  Work work;
};

class TaskGroup {
 public:
  /// It is empty until move_on().
  TaskGroup(const JobContext& job, JobClock& clock) : job_(job), clock_(clock) {}

  /// Becomes the next group of the job's tasks. False if there is none.
  bool move_on(std::deque<TaskRun>& all);
  /// Opens and advances each task. Returns those whose searches are now to be prepared.
  std::vector<TaskRun*> advance();
  std::optional<Assignment> take(WorkKind kind, const Worker& worker);
  /// A search with a trusted warm start adds less to the default budget.
  void note_warm_start() { ++counts_.warm_started; }

  const std::vector<TaskRun*>& tasks() const { return tasks_; }
  int64_t proposals() const { return counts_.proposals; }
  bool is_preparing() const;
  bool is_budget_spent() const { return job_.has_default_budget() && proposals() >= budget(); }
  bool has_ended() const { return ended() == tasks_.size(); }
  /// Those of earlier groups, and an estimate for its own.
  double tasks_done() const;

 private:
  int64_t budget() const;
  size_t ended() const;
  std::optional<Assignment> propose();
  double closing_finals_s() const;
  bool is_search_time_spent() const {
    return job_.options.time_s > 0 && clock_.is_only_time_for(closing_finals_s());
  }
  void close_for_time();
  void close_a_range();
  bool is_further_range(const TaskRun& task) const;

  struct Counts {
    int64_t searches = 0;
    int64_t warm_started = 0;
    int64_t further_ranges = 0;
    int64_t proposals = 0;
  };

  const JobContext& job_;
  JobClock& clock_;
  size_t first_ = 0;
  std::vector<TaskRun*> tasks_;
  Counts counts_;
};

}  // namespace hone::server
