// The unfinished work of one task: the items that wait for a worker, and a count of those with the
// ones that workers hold.
#pragma once

#include <array>
#include <deque>

#include "server/fleet/leases.h"

namespace hone::server {

class WorkQueue {
 public:
  void add(Work work) { put_back(start(std::move(work))); }
  /// Counts new work that goes straight to a worker.
  Work start(Work work);
  bool has_waiting() const { return !waiting_.empty(); }
  /// The oldest of its kind that the worker can do. It stays unfinished until finish().
  std::optional<Work> take(WorkKind kind, const Worker& worker, const Fleet& fleet, double now_s,
                           bool first_picks_only = false);
  void put_back(Work work) { waiting_.push_back(std::move(work)); }
  void finish(WorkKind kind) { --unfinished_.at(static_cast<size_t>(kind)); }
  int unfinished(WorkKind kind) const { return unfinished_.at(static_cast<size_t>(kind)); }

  /// Gives up all search trials and sweeps, those that are held too.
  void keep_only_finals();
  bool wants(WorkKind kind) const { return !only_finals_ || kind == WorkKind::kFinal; }
  /// Drops the waiting sweeps of libraries that the fleet lacks, unless it has no worker at all.
  void drop_impossible_sweeps(const Fleet& fleet);

 private:
  std::deque<Work> waiting_;
  std::array<int, 3> unfinished_{};
  bool only_finals_ = false;
};

}  // namespace hone::server
