// pin, unpin, revoke, allow and disallow.
#include <nlohmann/json.hpp>

#include "common/error.h"
#include "common/text.h"
#include "schedule_db/serving.h"
#include "schedule_db/writer.h"
#include "tunectl/commands.h"
#include "tunectl/print/job_output.h"

namespace hone {
namespace {

bool is_of_kernel(RecordChange change) {
  return change == RecordChange::kAllow || change == RecordChange::kDisallow;
}

v1::Answer change_in_file(const CommonFlags& common, RecordChange change, int64_t id,
                          const std::string& reason) {
  require_database(common.store.database());
  ScheduleWriter db(common.store.database(), common.catalogue);
  if (is_of_kernel(change)) {
    db.allow_kernel(id, change == RecordChange::kAllow);
    db.commit();
    return answer_of_trial(db, id);
  }
  const Record record = db.finalist(id);
  if (change == RecordChange::kPin) db.pin(record);
  if (change == RecordChange::kUnpin) db.unpin(record);
  if (change == RecordChange::kRevoke) db.revoke_by_hand(record, reason);
  db.commit();
  return answer_by_id(db, id, false);
}

}  // namespace

void run_record_change(const CommonFlags& common, RecordChange change, const RecordFlags& flags) {
  const int64_t id = flags.id;
  const std::string text = clean_text(flags.reason, kMaxMessageBytes);
  const v1::Answer answer = common.store.is_server() ? common.open()->change(change, id, text)
                                                     : change_in_file(common, change, id, text);
  const v1::Record& record = answer.record();
  if (common.json) {
    nlohmann::ordered_json json = record_json(record);
    json.update({{"device", record.device()}, {"workload", record.workload()}});
    if (!record.invalid().empty()) json["invalid"] = record.invalid();
    return print_json(json);
  }
  if (is_of_kernel(change)) {
    return fmt::print("{}, with the source of record {}, {} be served\n", record.template_name(),
                      id, record.invalid().empty() ? "may" : "will not");
  }
  const std::string state = !record.invalid().empty() ? "invalid: " + record.invalid()
                            : record.pinned()         ? "pinned"
                                                      : "not pinned";
  fmt::print("Record {} ({} for {} on {}) is {}\n", id, record.template_name(), record.workload(),
             record.device(), state);
}

}  // namespace hone
