// One task of one job. It opens on what is stored, confirms old records, searches and sweeps, and
// holds finals along the way and at its end. It stores every result, and leaves commits to others.
#pragma once

#include "server/environment.h"
#include "server/jobs/confirmation.h"
#include "server/jobs/finalists.h"
#include "server/jobs/interim_pacer.h"
#include "server/jobs/search_phase.h"
#include "server/jobs/vendor_sweeps.h"

namespace hone::server {

class TaskRun {
 public:
  TaskRun(Environment& environment, const JobContext& job, PlannedTask plan)
      : environment_(environment), job_(job), plan_(std::move(plan)) {}
  TaskRun(const TaskRun&) = delete;
  ~TaskRun() { release_claim(); }

  /// False while another job has the task.
  bool open();
  /// Whether it waits for its search to be begun or ended.
  bool is_preparing() const {
    return search_.is_wanted() && !search_.has_begun() && !confirmation_;
  }
  /// True once, when it begins to wait for that.
  bool asks_to_be_prepared() { return is_preparing() && !std::exchange(has_asked_, true); }
  SearchPhase& search() { return search_; }
  /// From now on it only confirms what it has, unless it has nothing.
  void note_time_spent() { out_of_time_ = true; }
  bool is_out_of_time() const { return out_of_time_; }

  /// Work that waits. New search trials come from search().propose().
  std::optional<Work> take(WorkKind kind, const Worker& worker, bool first_picks_only = false) {
    if (!queue_.has_waiting()) return std::nullopt;
    return queue_.take(kind, worker, job_.fleet, environment_.now_s(), first_picks_only);
  }
  /// Whether work that it gave out is still of use.
  bool wants(const Work& work) const { return is_running() && queue_.wants(work.kind()); }
  /// Takes a search trial, or one of a sweep's.
  void record_trial(const Work& work, TrialReport report, Worker& worker);
  void finish_sweep(const SweepWork& work, const Worker& worker) {
    sweeps_.finish(work, worker.info.toolchain);
  }
  void record_final(const FinalWork& work, const Lease& lease, Worker& worker);
  /// Work that was not done. With a fault, it is set aside after a few attempts.
  void hand_back(Work work, const Worker& worker, const Fault& fault);

  /// Stops the search, queues a final, or ends the task, if the time has come.
  void advance();
  /// Ends it now, with whatever is confirmed.
  void cut_off(const std::string& reason, bool cancelled);

  bool is_running() const { return progress_.state == JobState::kRunning; }
  bool has_candidate() const { return finalists_ && finalists_->has_candidate(); }
  bool awaits_vendor() const;
  const PlannedTask& plan() const { return plan_; }
  const TaskProgress& progress() const { return progress_; }
  const Standing& standing() const { return finalists_ ? finalists_->standing() : standing_; }
  bool has_only_first_picks() const { return sweeps_.stopped_at_first_picks(); }
  /// Whether its libraries went unasked, since a greater range of its layer has their time.
  bool left_vendor_out() const { return left_vendor_out_; }
  bool was_converged() const { return was_converged_; }
  /// How many the closing final would take now; 0 if none is due, or the job has no time limit.
  size_t closing_entries() const { return closing_entries_; }

 private:
  TaskKey key() const {
    return {device_name(job_.device), plan_.workload, job_.options.timing.cache};
  }
  std::string templates_hash() const;
  void load_stored();
  /// False for an authored kernel that did not come with this job.
  bool can_build(const Record& record) const;
  void count(const Record& trial);
  bool wants_vendor() const;
  void queue_sweeps();
  void end_confirmation();
  void keep_only_finals();
  FinalSize closing_size() const;
  void count_closing_entries();
  bool queue_final(FinalSize size);
  bool queue_lost_leader();
  void conclude();
  void end(JobState state);
  void release_claim() { environment_.claims.erase(std::exchange(claim_, {})); }

  Environment& environment_;
  const JobContext& job_;
  PlannedTask plan_;
  TaskKey key_;
  std::string claim_;
  TaskProgress progress_;
  WorkQueue queue_;
  SearchPhase search_{job_, progress_, queue_};
  VendorSweeps sweeps_{job_, queue_};
  InterimPacer pacer_;
  std::optional<Confirmation> confirmation_;  ///< While it lasts, any search waits.
  std::optional<Finalists> finalists_;
  Standing standing_;  ///< While there are no finalists.

  size_t closing_entries_ = 0;
  int leaders_rebuilt_ = 0;
  bool has_asked_ = false;
  bool left_vendor_out_ = false;
  bool was_converged_ = false;  ///< Before this job.
  bool hit_timeout_ = false;    ///< A trial outlasted the job's own --timeout.
  bool out_of_time_ = false;
};

}  // namespace hone::server
