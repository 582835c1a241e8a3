#include "schedule_db/unconfirmed.h"

#include <algorithm>

namespace hone {

FailedKernels::FailedKernels(const ScheduleReader& db, const TaskKey& key) {
  for (const Record& trial : db.trials({.device = key.device, .workload = key.workload})) {
    const Name name{trial.template_name, trial.config};
    const Outcome outcome = trial.result.outcome;
    const bool has_failed = outcome != Outcome::kOk && outcome != Outcome::kCompileError;
    if (trial.key.imported) {
      // An imported finalist was built from our template, and failed here; a pack's word is less.
      if (has_failed && !trial.artifact_hash.empty()) failed_.insert(name);
    } else if (trial.stale) {
      if (has_failed) failed_when_stale_[name] = trial.id;
    } else if (has_failed) {
      failed_.insert(name);
    } else if (outcome == Outcome::kOk) {
      uncompiled_.erase(name);
    } else if (!was_workers_fault(trial)) {
      uncompiled_.insert(name);
    }
  }
}

bool FailedKernels::retires(const Record& record) const {
  const Name name{record.template_name, record.config};
  if (failed_.contains(name)) return true;
  if (!record.key.imported) return false;
  // Until an epoch is raised it keeps the kernel that failed, however the template changes.
  const auto earlier = failed_when_stale_.find(name);
  return uncompiled_.contains(name) ||
         (!record.outdated && earlier != failed_when_stale_.end() && earlier->second > record.id);
}

Standing imported_standing(const ScheduleReader& db, TaskKey key) {
  key.imported = true;
  Standing standing = db.standing(key);
  if (standing.entries.empty()) return standing;
  const FailedKernels failed(db, key);
  std::erase_if(standing.entries, [&](const Record& entry) {
    return entry.role == RecordRole::kCandidate && failed.retires(entry);
  });
  const auto first = std::ranges::find_if(standing.entries, &Record::is_servable);
  standing.best = first == standing.entries.end() ? std::nullopt : std::optional(*first);
  standing.best_generated = standing.best;  // The vendor's are imported as baselines.
  return standing;
}

std::vector<Record> rebuildable_records(const ScheduleReader& db, const TaskKey& key) {
  std::vector<Record> records = db.outdated_records(key);
  if (records.empty()) return records;
  const FailedKernels failed(db, key);
  std::erase_if(records,
                [&](const Record& each) { return failed.retires(each) || !db.rebuilt(each); });
  return records;
}

std::vector<Record> unconfirmed_records(const ScheduleReader& db, const TaskKey& key) {
  std::vector<Record> records = rebuildable_records(db, key);
  const std::optional<Record> pinned = db.standing(key).pinned;
  if (pinned && pinned->key.imported && !FailedKernels(db, key).retires(*pinned)) {
    records.push_back(*pinned);
  }
  for (Record& entry : imported_standing(db, key).entries) {
    if (entry.role == RecordRole::kCandidate) records.push_back(std::move(entry));
  }
  if (records.empty()) return records;
  std::set<std::pair<std::string, Config>> settled;
  for (const Record& trial : db.trials({key.device, key.workload, key.cache, false})) {
    if (trial.artifact_hash.empty() || trial.outdated || trial.stale) continue;
    settled.emplace(trial.template_name, trial.config);
  }
  std::vector<Record> unconfirmed;
  for (Record& record : records) {
    if (!settled.emplace(record.template_name, record.config).second) continue;
    if (db.rebuilt(record)) unconfirmed.push_back(std::move(record));
  }
  return unconfirmed;
}

}  // namespace hone
