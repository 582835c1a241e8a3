// Confirms or retires a task's outdated and imported records, with no search: each config is built
// from today's template and tried, and all that pass enter one final.
#pragma once

#include <vector>

#include "schedule_db/writer.h"
#include "server/fleet/work.h"
#include "server/jobs/job_plan.h"

namespace hone::server {

class Confirmation {
 public:
  Confirmation(const ScheduleReader& db, const TaskKey& key);

  const std::vector<Record>& records() const { return records_; }
  /// Whether some are the task's own, and not imported.
  bool has_outdated() const { return !records_.empty() && !records_.front().key.imported; }
  void keep_first(size_t count);
  void keep_if(const std::function<bool(const Record&)>& keep) {
    std::erase_if(records_, std::not_fn(keep));
  }

  /// The pin of an outdated record goes to the entry that has its config.
  void carry_pin_over(ScheduleWriter& db, const Standing& standing) const;

 private:
  std::vector<Record> records_;
};

/// An outdated vendor's candidate cannot be built again from its config, and may break a rule that
/// no final checks. So each is stored again as a baseline, and returned; and a library whose
/// candidate led is to be swept again.
std::vector<Record> carry_vendor_over(ScheduleWriter& db, const TaskKey& key, int64_t job,
                                      const Names& toolchains);

/// The jobs that confirm all that the device has to.
std::vector<JobPlan> plan_confirmations(const ScheduleReader& db, const std::string& device);

}  // namespace hone::server
