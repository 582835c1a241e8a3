// How much of each vendor library one task tries. Its first picks are usually within a few percent
// of its best, and all its engines take longer to try than a search does.
#pragma once

#include "schedule_db/writer.h"
#include "server/jobs/job_context.h"
#include "server/jobs/task_progress.h"
#include "server/jobs/work_queue.h"

namespace hone::server {

class VendorSweeps {
 public:
  VendorSweeps(const JobContext& job, WorkQueue& queue) : job_(job), queue_(queue) {}

  /// Queues what the database lacks. With `only_whole`, there are no first picks.
  void begin(const ScheduleReader& db, const TaskKey& key, bool only_whole);
  void note_trial(const Record& trial);
  void finish(const SweepWork& work, const std::string& toolchain);
  /// Under the default budget, queues the whole of each library once it is clear that one may win.
  void follow_up(const TaskProgress& progress, bool is_searching);
  /// Call once the leaders have been through a final, and so are kept.
  void store(ScheduleWriter& db, const TaskKey& key) const;

  bool stopped_at_first_picks() const { return !held_back_.empty() && least_us_ > 0; }

 private:
  const JobContext& job_;
  WorkQueue& queue_;
  std::vector<std::pair<std::string, std::string>> finished_;  ///< Sweep and toolchain.
  std::vector<std::string> held_back_;                         ///< Libraries.
  double least_us_ = 0;
  bool may_be_served_ = true;
};

/// The name under which the database holds a sweep of a library's first picks.
inline std::string first_picks_of(const std::string& library) { return library + " first picks"; }

}  // namespace hone::server
