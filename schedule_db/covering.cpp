#include "schedule_db/covering.h"

#include <algorithm>
#include <utility>

#include "common/hash.h"
#include "workload/range.h"

namespace hone {

std::vector<TaskKey> CoveringKeys::of(const TaskKey& key) {
  if (!ranges_) {
    ranges_ = db_.ranged_workloads(key.device, key.cache);
    std::ranges::stable_sort(*ranges_, {}, &Workload::flops);
  }
  std::vector<TaskKey> keys;
  for (const Workload& range : *ranges_) {
    if (range != key.workload && covers(range, key.workload)) {
      keys.push_back({key.device, range, key.cache});
    }
  }
  return keys;
}

std::string artifact_hash_for(const std::string& hash_of_range, const Workload& asked) {
  return hash_of_range.empty() ? "" : content_hash(hash_of_range + to_key(asked));
}

Record record_for(Record record, const Workload& asked) {
  if (record.key.workload == asked) return record;
  record.range = std::exchange(record.key.workload, asked);
  record.artifact_hash = artifact_hash_for(record.artifact_hash, asked);
  return record;
}

Standing standing_for(Standing standing, const Workload& asked) {
  for (std::optional<Record>* each :
       {&standing.best, &standing.best_generated, &standing.vendor, &standing.pinned}) {
    if (*each) *each = record_for(std::move(**each), asked);
  }
  for (Record& entry : standing.entries) entry = record_for(std::move(entry), asked);
  return standing;
}

}  // namespace hone
