#include "server/jobs/confirmation.h"

#include <algorithm>

#include "schedule_db/unconfirmed.h"
#include "server/jobs/vendor_sweeps.h"

namespace hone::server {

Confirmation::Confirmation(const ScheduleReader& db, const TaskKey& key)
    : records_(unconfirmed_records(db, key)) {}

void Confirmation::keep_first(size_t count) { records_.resize(std::min(count, records_.size())); }

void Confirmation::carry_pin_over(ScheduleWriter& db, const Standing& standing) const {
  if (!has_outdated()) return;
  const Record& first = records_.front();
  if (!db.finalist(first.id).pinned) return;
  for (const Record& entry : standing.entries) {
    if (entry.template_name == first.template_name && entry.config == first.config) db.pin(entry);
  }
}

std::vector<Record> carry_vendor_over(ScheduleWriter& db, const TaskKey& key, int64_t job,
                                      const Names& toolchains) {
  std::vector<Record> baselines;
  bool leads = true;
  for (Record& record : db.outdated_records(key)) {
    if (record.role != RecordRole::kCandidate) continue;
    if (!is_vendor_library(record.template_name)) {
      leads = leads && record.pinned;
      continue;
    }
    for (const std::string& sweep : {record.template_name, first_picks_of(record.template_name)}) {
      if (leads) db.forget_sweeps(key, sweep);
    }
    if (!toolchains.contains(record.toolchain)) continue;
    record.role = RecordRole::kBaseline;
    record.job = job;
    record.id = db.add_trial(record);
    baselines.push_back(std::move(record));
  }
  return baselines;
}

std::vector<JobPlan> plan_confirmations(const ScheduleReader& db, const std::string& device) {
  std::vector<TaskKey> keys = db.keys_to_confirm(device);
  std::ranges::stable_sort(keys, {}, &TaskKey::cache);
  std::vector<JobPlan> plans;
  for (const TaskKey& key : keys) {
    if (std::ranges::all_of(unconfirmed_records(db, key), &Record::is_authored)) continue;
    if (plans.empty() || plans.back().options.timing.cache != key.cache ||
        plans.back().tasks.size() == kMaxJobTasks) {
      plans.push_back({.name = "records to confirm",
                       .device = device,
                       .options = {.confirms_only = true, .timing = {.cache = key.cache}},
                       .created_unix_ms = now_unix_ms()});
    }
    plans.back().tasks.push_back({key.workload});
  }
  return plans;
}

}  // namespace hone::server
