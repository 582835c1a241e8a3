// The ranged records that may answer for a workload which has none of its own.
#pragma once

#include "schedule_db/reader.h"

namespace hone {

/// For the keys of one query, which have one device and cache mode.
class CoveringKeys {
 public:
  explicit CoveringKeys(const ScheduleReader& db) : db_(db) {}

  /// The keys of other workloads that cover this one's. That which was timed nearest comes first.
  std::vector<TaskKey> of(const TaskKey& key);

 private:
  const ScheduleReader& db_;
  std::optional<std::vector<Workload>> ranges_;  ///< Read at the first need.
};

/// A record as the answer for a workload that its own covers, or is. The artifact hash of a range's
/// is its own for each size, so that no client's cache takes one size's recipe for another's.
Record record_for(Record record, const Workload& asked);
Standing standing_for(Standing standing, const Workload& asked);
std::string artifact_hash_for(const std::string& hash_of_range, const Workload& asked);

}  // namespace hone
