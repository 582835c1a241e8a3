// SQLite answers from an index alone where it can, and has no checksums. So what an index finds is
// read again by its row id, and compared with what was asked; a unary plus bars the use of an
// index.
#include "schedule_db/reader.h"

#include <algorithm>
#include <utility>

#include "common/enum_names.h"
#include "common/hash.h"
#include "common/text.h"
#include "schedule_db/compression.h"
#include "schedule_db/rows.h"
#include "schedule_db/schema.h"
#include "schedule_db/wire.h"
#include "workload/wire.h"

namespace hone {

void require_database(const std::filesystem::path& file) {
  if (std::error_code error; !std::filesystem::exists(file, error) && !error) {
    bad_input("there is no database {}; check the name, or make it with `tunectl submit`",
              file.string());
  }
}

ScheduleReader::ScheduleReader(const std::filesystem::path& file, Catalogue catalogue)
    : ScheduleReader(open_for_reading(file), std::move(catalogue)) {}

ScheduleReader::ScheduleReader(std::unique_ptr<sql::Connection> connection, Catalogue catalogue)
    : connection_(std::move(connection)), catalogue_(std::move(catalogue)) {}

ScheduleReader::~ScheduleReader() = default;

bool ScheduleReader::should_reopen() const { return connection_->should_reopen(); }

bool ScheduleReader::offer_entries(int64_t task, const TaskKey& key,
                                   const RecordVisitor& take) const {
  static const std::string query = fmt::format(
      "SELECT {}, ?1, 'ok', ?2, ?3, ?4, ?5, (SELECT timing_version FROM tasks WHERE id = ?7) "
      "FROM trials JOIN toolchains ON toolchains.id = trials.toolchain "
      "WHERE trials.id = ?6 AND +trials.task = ?7 AND EXISTS ("
      "  SELECT 1 FROM final_entries AS found "
      "  CROSS JOIN final_entries AS entry ON entry.rowid = +found.rowid "
      "  WHERE found.trial = ?6 AND +entry.trial = ?6 AND +entry.artifact = ?1)",
      kRecordColumns);
  for (const StandingEntry& entry : read_standing_entries(*connection_, task)) {
    std::optional<Record> record;
    for_each_readable(connection_->query(query, entry.artifact, entry.message, entry.latency_us,
                                         entry.spread, entry.error, entry.trial, task),
                      [&](const sql::Rows& row) {
                        record = read_record(row, key);
                        record->timing_version = static_cast<int>(row.integer(kFirstExtraColumn));
                      });
    if (!record) continue;
    record->outdated = is_outdated(*record, entry.template_epoch, entry.validator_epoch);
    mark(*record);
    if (take(std::move(*record))) return true;
  }
  return false;
}

bool ScheduleReader::offer_standing(const TaskKey& key, const RecordVisitor& take) const {
  const std::optional<int64_t> task = find_task(key);
  if (!task) return false;
  std::optional<Record> pinned = pinned_record(*task, key);
  if (pinned && pinned->invalid.empty() && take(std::move(*pinned))) return true;
  return offer_entries(*task, key,
                       [&](Record entry) { return stands(entry) && take(std::move(entry)); });
}

std::vector<Record> ScheduleReader::outdated_records(const TaskKey& key) const {
  std::vector<Record> records;
  const std::optional<int64_t> task = find_task(key);
  if (!task) return records;
  std::optional<Record> pinned = pinned_record(*task, key);
  if (pinned && pinned->outdated && !pinned->key.imported) records.push_back(std::move(*pinned));
  offer_entries(*task, key, [&](Record entry) {
    const bool is_pin = !records.empty() && records.front().id == entry.id;
    if (entry.outdated && !is_pin) records.push_back(std::move(entry));
    return false;
  });
  return records;
}

std::vector<TaskKey> ScheduleReader::keys_to_confirm(std::string_view device) const {
  int latest_epoch = 0;
  for (const Template* family : catalogue_.templates) {
    latest_epoch = std::max(latest_epoch, family->epoch());
  }
  std::vector<TaskKey> keys;
  for_each_readable(
      connection_->query(
          "SELECT DISTINCT name, workload, cache, 0 FROM tasks AS own "
          "JOIN devices ON devices.id = device WHERE name = ? AND timing_version <= ? "
          "AND (imported OR EXISTS (SELECT 1 FROM pins WHERE task = own.id) "
          "  OR EXISTS (SELECT 1 FROM standings WHERE task = own.id "
          "             AND (validator_epoch < ? OR template_epoch BETWEEN 1 AND ? - 1)))",
          device, kTimingVersion, kValidatorEpoch, latest_epoch),
      [&](const sql::Rows& row) { keys.push_back(read_task_key(catalogue_.operators, row, 0)); });
  return keys;
}

std::optional<Recipe> ScheduleReader::rebuilt(const Record& record) const {
  const Catalogue known = catalogue_for(*this, record);
  if (record.withheld || known.find_template(record.template_name) == nullptr) return std::nullopt;
  for (const Device& device : devices()) {
    if (device_name(device) != record.key.device) continue;
    return known.recipe(record.template_name, record.key.workload, device, record.config);
  }
  return std::nullopt;
}

void ScheduleReader::at_one_moment(const std::function<void()>& read) const {
  // SQLite keeps its read transaction for as long as any statement is unfinished.
  sql::Rows unfinished = connection_->query("PRAGMA schema_version");
  unfinished.next();
  read();
}

Standing ScheduleReader::standing(const TaskKey& key) const {
  Standing standing;
  const std::optional<int64_t> task = find_task(key);
  if (!task) return standing;
  offer_entries(*task, key, [&](Record record) {
    if (stands(record)) standing.entries.push_back(std::move(record));
    return false;
  });
  for (const Record& record : standing.entries) {
    const bool vendor = is_vendor_library(record.template_name);
    const bool servable = record.is_servable();
    if (!standing.best && servable) standing.best = record;
    if (!standing.best_generated && servable && !vendor) standing.best_generated = record;
    if (!standing.vendor && vendor) standing.vendor = record;
  }
  standing.pinned = pinned_record(*task, key);
  if (standing.pinned && !standing.pinned->invalid.empty()) standing.pinned.reset();
  return standing;
}

std::vector<Record> ScheduleReader::trials(const TrialFilter& filter) const {
  sql::Rows rows = connection_->query(trials_query(filter), kTimingVersion, filter.device,
                                      filter.workload ? to_key(*filter.workload) : "",
                                      filter.cache ? to_text(*filter.cache) : "", filter.job,
                                      filter.id, filter.outcome ? to_text(*filter.outcome) : "",
                                      filter.template_name, filter.limit);
  const bool one_key = !filter.device.empty() && filter.workload && filter.cache && filter.imported;
  std::vector<Record> records;
  for_each_readable(std::move(rows), [&](const sql::Rows& row) {
    const bool key_is_known = one_key && !records.empty();
    records.push_back(read_record(
        row, key_is_known ? records.front().key
                          : read_task_key(catalogue_.operators, row, kFirstExtraColumn)));
    Record& record = records.back();
    record.timing_version = static_cast<int>(row.integer(kTimingVersionColumn));
    record.outdated =
        !record.artifact_hash.empty() &&
        is_outdated(record, row.integer(kFirstEpochColumn), row.integer(kFirstEpochColumn + 1));
    mark(record);
  });
  std::ranges::reverse(records);
  return records;
}

std::vector<TrialSummary> ScheduleReader::summaries(const TaskKey& key) const {
  const std::optional<int64_t> task = find_task(key);
  std::vector<TrialSummary> trials;
  for_each_readable(
      connection_->query(
          "SELECT id, template, outcome, latency_us, iif(outcome = 'ok', '', message) "
          "FROM trials WHERE task = ? ORDER BY id",
          task),
      [&](const sql::Rows& row) {
        trials.push_back({row.integer(0), row.text(1), parse_outcome(row.text(2)), row.real(3),
                          clean_text(row.text(4), kMaxMessageBytes)});
      });
  // Revocations are few, so they are not joined to every trial.
  for_each_readable(
      connection_->query(
          "SELECT trial, revoked.outcome, revoked.message FROM revocations AS revoked "
          "CROSS JOIN finals ON finals.task = revoked.task "
          "CROSS JOIN final_entries AS entry ON entry.final = finals.id "
          "WHERE revoked.task = ? AND entry.artifact = revoked.artifact",
          task),
      [&](const sql::Rows& row) {
        const auto trial = std::ranges::lower_bound(trials, row.integer(0), {}, &TrialSummary::id);
        if (trial == trials.end() || trial->id != row.integer(0)) return;
        *trial = {trial->id, trial->template_name, parse_outcome(row.text(1)), 0,
                  clean_text(row.text(2), kMaxMessageBytes)};
      });
  return trials;
}

std::optional<std::string> ScheduleReader::artifact(std::string_view hash) const {
  sql::Rows row = connection_->query("SELECT zstd FROM artifacts WHERE hash = ?", hash);
  if (!row.next()) return std::nullopt;
  std::optional<std::string> bytes = expand_artifact(row.text(0));
  if (!bytes || content_hash(*bytes) != hash) {
    fail(ErrorKind::kFailed, "artifact {} in {} is damaged", hash, connection_->file().string());
  }
  return bytes;
}

std::vector<Device> ScheduleReader::devices() const {
  std::vector<Device> devices;
  for_each_readable(connection_->query("SELECT description FROM devices ORDER BY name"),
                    [&](const sql::Rows& row) { devices.push_back(parse_device(row.text(0))); });
  return devices;
}

std::vector<TaskKey> ScheduleReader::keys(int64_t limit) const {
  std::vector<TaskKey> keys;
  for_each_readable(
      connection_->query("SELECT devices.name, workload, cache, imported FROM tasks "
                         "JOIN devices ON devices.id = tasks.device "
                         "WHERE timing_version <= ? ORDER BY tasks.id DESC LIMIT ?",
                         kTimingVersion, limit),
      [&](const sql::Rows& row) { keys.push_back(read_task_key(catalogue_.operators, row, 0)); });
  return keys;
}

std::vector<Workload> ScheduleReader::ranged_workloads(std::string_view device,
                                                       CacheMode cache) const {
  std::vector<Workload> workloads;
  // A key is printable ASCII, so all that have the prefix sort before it with a DEL.
  for_each_readable(
      connection_->query(
          "SELECT DISTINCT workload FROM tasks JOIN devices ON devices.id = device "
          "WHERE name = ?1 AND workload > ?2 AND workload < ?2 || char(127) AND cache = ?3 "
          "AND timing_version <= ?4 AND EXISTS (SELECT 1 FROM finals WHERE task = tasks.id)",
          device, kRangedKeyPrefix, to_text(cache), kTimingVersion),
      [&](const sql::Rows& row) {
        workloads.push_back(catalogue_.operators.parse_key(row.text(0)));
      });
  return workloads;
}

std::optional<Convergence> ScheduleReader::convergence(const TaskKey& key) const {
  sql::Rows row = connection_->query(
      "SELECT templates_hash, reason FROM converged_searches WHERE task = ?", find_task(key));
  if (!row.next()) return std::nullopt;
  return Convergence{row.text(0), row.text(1)};
}

bool ScheduleReader::has_sweep(const TaskKey& key, std::string_view library,
                               std::string_view toolchain) const {
  return connection_
      ->integer(
          "SELECT 1 FROM finished_sweeps JOIN toolchains ON toolchains.id = toolchain "
          "WHERE task = ? AND library = ? AND description = ?",
          find_task(key), library, toolchain)
      .has_value();
}

std::vector<StoredJob> ScheduleReader::jobs(int64_t limit) const {
  std::vector<StoredJob> jobs = read_jobs(connection_->query(
      "SELECT id, state, resumable, spec, status FROM jobs ORDER BY id DESC LIMIT ?", limit));
  std::ranges::reverse(jobs);
  return jobs;
}

std::vector<StoredJob> ScheduleReader::unfinished_jobs() const {
  return read_jobs(
      connection_->query("SELECT id, state, resumable, spec, status FROM jobs "
                         "WHERE state IN ('queued', 'running') ORDER BY id"));
}

std::optional<StoredJob> ScheduleReader::job(int64_t id) const {
  std::vector<StoredJob> jobs = read_jobs(
      connection_->query("SELECT id, state, resumable, spec, status FROM jobs WHERE id = ?", id));
  if (jobs.empty()) return std::nullopt;
  return std::move(jobs.front());
}

std::optional<int64_t> ScheduleReader::find_task(const TaskKey& key) const {
  sql::Rows row = connection_->query(
      "SELECT found.id, EXISTS (SELECT 1 FROM tasks CROSS JOIN devices "
      "  ON devices.id = +tasks.device WHERE tasks.id = +found.id "
      "  AND (+devices.name, +tasks.workload, +tasks.cache, +tasks.imported) "
      "      = (?1, ?2, ?3, ?5)) "
      "FROM tasks AS found JOIN devices AS named ON named.id = found.device "
      "WHERE name = ?1 AND workload = ?2 AND cache = ?3 AND timing_version <= ?4 AND imported = ?5",
      key.device, to_key(key.workload), to_text(key.cache), kTimingVersion, key.imported);
  if (!row.next()) return std::nullopt;
  if (row.integer(1) == 0) {
    fail(ErrorKind::kFailed,
         "{} is damaged (an index leads to another workload); restore a copy, or pass another file "
         "to --db",
         connection_->file().string());
  }
  return row.integer(0);
}

int ScheduleReader::template_epoch(std::string_view name) const {
  const Template* found = catalogue_.find_template(name);
  return found == nullptr ? 0 : found->epoch();
}

bool ScheduleReader::is_outdated(const Record& record, int64_t template_epoch,
                                 int64_t validator_epoch) const {
  return template_epoch < this->template_epoch(record.template_name) ||
         validator_epoch < kValidatorEpoch;
}

bool ScheduleReader::stands(const Record& entry) const {
  return !entry.outdated ||
         (entry.key.imported && (entry.role == RecordRole::kBaseline || rebuilt(entry)));
}

void ScheduleReader::mark(Record& record) const {
  if (is_vendor_library(record.template_name)) return;
  if (record.is_authored()) {
    record.stale = !kernels().is_latest(record);
    record.withheld = kernels().withholds(record);
    return;
  }
  const Template* found = catalogue_.find_template(record.template_name);
  record.stale = found == nullptr || found->hash() != record.template_hash;
}

Record ScheduleReader::finalist(int64_t id) const {
  std::vector<Record> found = trials({.id = id});
  if (found.empty()) fail(ErrorKind::kNotFound, "there is no record {}", id);
  Record record = std::move(found.front());
  if (record.artifact_hash.empty() || record.role != RecordRole::kCandidate) {
    fail(ErrorKind::kNotFound, "record {} cannot be served: {}", id,
         record.artifact_hash.empty() ? "it has been in no final" : "it is only a baseline");
  }
  record.outdated = false;  // One that has failed is not to be built again.
  record.pinned = connection_->integer("SELECT 1 FROM pins WHERE trial = ?", id).has_value();
  if (record.result.outcome != Outcome::kOk) {
    record.invalid = record.result.message.empty() ? "it was revoked" : record.result.message;
    return record;
  }
  sql::Rows row = connection_->query(
      "SELECT latency_us, spread, error, message, template_epoch, validator_epoch "
      "FROM final_entries JOIN finals ON finals.id = final "
      "WHERE trial = ? AND outcome = 'ok' ORDER BY final DESC LIMIT 1",
      id);
  if (!row.next()) {
    record.invalid = "it has passed no final";
    return record;
  }
  record.result.latency_us = row.real(0);
  record.result.spread = row.real(1);
  record.result.error = row.real(2);
  record.result.message = clean_text(row.text(3), kMaxMessageBytes);
  record.outdated = is_outdated(record, row.integer(4), row.integer(5));
  if (!stands(record)) {
    record.invalid = "its template or the validator has been mended since it was checked";
  }
  if (record.withheld) {
    record.invalid = fmt::format(
        "it is an authored kernel, and is served only once an admin runs `tunectl allow {}`", id);
  }
  return record;
}

std::optional<Record> ScheduleReader::pinned_record(int64_t task, const TaskKey& key) const {
  const auto trial = connection_->integer("SELECT trial FROM pins WHERE task = ?", task);
  if (!trial) return std::nullopt;
  try {
    Record record = finalist(*trial);
    const TaskKey local{record.key.device, record.key.workload, record.key.cache};
    if (local == key) return record;
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kNotFound) throw;
  }
  return std::nullopt;
}

Recheck ScheduleReader::recheck(int64_t id) const {
  sql::Rows row = connection_->query("SELECT recheck FROM failure_reports WHERE trial = ?", id);
  return row.next() ? enum_from_name<Recheck>(kRecheckNames, "recheck", row.text(0))
                    : Recheck::kNone;
}

std::vector<int64_t> ScheduleReader::waiting_rechecks() const {
  std::vector<int64_t> ids;
  sql::Rows row = connection_->query("SELECT trial FROM failure_reports WHERE recheck = 'waiting'");
  while (row.next()) ids.push_back(row.integer(0));
  return ids;
}

bool ScheduleReader::is_only_imported(std::string_view device) const {
  return connection_
      ->integer(
          "SELECT 1 FROM devices WHERE name = ? "
          "AND NOT EXISTS (SELECT 1 FROM tasks WHERE device = devices.id AND NOT imported) "
          "AND EXISTS (SELECT 1 FROM tasks WHERE device = devices.id)",
          device)
      .has_value();
}

}  // namespace hone
