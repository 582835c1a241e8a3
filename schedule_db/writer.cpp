#include "schedule_db/writer.h"

#include <algorithm>
#include <utility>

#include "common/hash.h"
#include "common/text.h"
#include "schedule_db/compression.h"
#include "schedule_db/rows.h"
#include "schedule_db/schema.h"
#include "schedule_db/wire.h"
#include "workload/wire.h"

namespace hone {
namespace {

std::optional<double> stored_latency(const TrialResult& result) {
  return result.outcome == Outcome::kOk ? std::optional(result.latency_us) : std::nullopt;
}

std::optional<int64_t> stored_job_id(int64_t job) {
  return job == 0 ? std::nullopt : std::optional(job);
}

/// A restored copy has forgotten the ids that were given after it, so each writer starts from the
/// clock. None stores 100 trials a millisecond, and the ids stay exact in a JavaScript number.
int64_t first_trial_id(sql::Connection& connection) {
  const auto last = connection.integer("SELECT seq FROM sqlite_sequence WHERE name = 'trials'");
  return std::max(now_unix_ms() * 100, last.value_or(0) + 1);
}

/// In any cache mode.
bool has_failed_to_compile(sql::Connection& connection, const Record& record) {
  return connection
      .integer(
          "SELECT 1 FROM tasks CROSS JOIN trials ON trials.task = tasks.id "
          "WHERE device = (SELECT id FROM devices WHERE name = ?) AND workload = ? "
          "AND outcome = 'compile_error' AND template = ? AND config = ?",
          record.key.device, to_key(record.key.workload), record.template_name,
          to_text(record.config))
      .has_value();
}

}  // namespace

ScheduleWriter::ScheduleWriter(const std::filesystem::path& file, Catalogue catalogue,
                               const std::function<void()>& before_waiting)
    : WriterLock(file, before_waiting),
      ScheduleReader(open_for_writing(file), std::move(catalogue)),
      journal_(connection()),
      next_trial_id_(first_trial_id(connection())) {}

void ScheduleWriter::put_device(const Device& device) {
  transaction().execute(
      "INSERT INTO devices (name, description) VALUES (?1, ?2) "
      "ON CONFLICT (name) DO UPDATE SET description = ?2 WHERE description <> ?2",
      device_name(device), sql::Blob{serialise_device(device)});
  changed_all_ |= connection().integer("SELECT changes()") != 0;
}

int64_t ScheduleWriter::add_job(const StoredJob& job) {
  return transaction().execute(
      "INSERT INTO jobs (state, resumable, spec, status) VALUES (?, ?, ?, ?)", to_text(job.state),
      job.resumable, sql::Blob{job.spec}, sql::Blob{job.status});
}

void ScheduleWriter::update_job(const StoredJob& job) {
  transaction().execute("UPDATE jobs SET state = ?, status = ? WHERE id = ?", to_text(job.state),
                        sql::Blob{job.status}, job.id);
}

int64_t ScheduleWriter::add_trial(const Record& record) {
  const TrialResult& result = record.result;
  // Until it is in a final, a trial bears on a query only if it has failed, or undoes a failure.
  const bool bears = result.outcome != Outcome::kOk || has_failed_to_compile(connection(), record);
  return (bears ? writing(record.key) : transaction())
      .execute(
          "INSERT INTO trials (id, task, job, template, template_hash, config, role, toolchain, "
          "  outcome, message, latency_us, spread, error, compile_ms, registers, local_bytes, "
          "  deterministic, workspace_bytes, arithmetic, created_unix_ms) "
          "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
          next_trial_id_++, put_task(record.key), stored_job_id(record.job), record.template_name,
          record.template_hash, to_text(record.config), to_text(record.role),
          put_toolchain(record.toolchain), to_text(result.outcome), result.message,
          stored_latency(result), result.spread, result.error, result.compile_ms, result.registers,
          result.local_bytes, record.deterministic, record.workspace_bytes, record.arithmetic,
          now_unix_ms());
}

std::string ScheduleWriter::put_artifact(std::string_view bytes) {
  std::string hash = content_hash(bytes);
  const std::string compressed = compress_artifact(bytes);
  // Writing over a stored copy mends it if it was damaged.
  transaction().execute("UPDATE artifacts SET zstd = ?2 WHERE hash = ?1 AND zstd <> ?2", hash,
                        sql::Blob{compressed});
  changed_all_ |= connection().integer("SELECT changes()") != 0;
  transaction().execute("INSERT OR IGNORE INTO artifacts (hash, zstd) VALUES (?, ?)", hash,
                        sql::Blob{compressed});
  return hash;
}

void ScheduleWriter::put_kernel(const authored::AuthoredKernel& kernel, bool allow) {
  const std::string definition = put_artifact(kernel.definition());
  writing().execute(
      "INSERT OR REPLACE INTO authored_kernels (template_hash, name, subject, definition, allowed) "
      "VALUES (?1, ?2, ?3, ?4, ?5 OR EXISTS (SELECT 1 FROM authored_kernels WHERE template_hash = "
      "?1 AND allowed))",
      kernel.hash(), kernel.name(), kernel.subject(), definition, allow);
}

void ScheduleWriter::add_job_kernel(int64_t job, const authored::AuthoredKernel& kernel) {
  transaction().execute("INSERT INTO job_kernels (job, definition) VALUES (?, ?)", job,
                        kernel.definition_hash());
}

void ScheduleWriter::allow_kernel(int64_t trial, bool allowed) {
  const std::vector<Record> found = trials({.id = trial});
  if (found.empty()) fail(ErrorKind::kNotFound, "there is no record {}", trial);
  const authored::SharedKernel kernel = kernels().of(found.front());
  if (!kernel || !kernel->implements()) {
    bad_input("record {} is of no stored kernel that implements a built-in operator", trial);
  }
  writing().execute("UPDATE authored_kernels SET allowed = ? WHERE template_hash = ?", allowed,
                    kernel->hash());
}

int64_t ScheduleWriter::add_final(const TaskKey& key, int64_t job, std::string_view toolchain,
                                  std::span<const FinalEntry> entries, int timing_version) {
  const int64_t task = put_task(key);
  writing(key).execute(
      "UPDATE tasks SET timing_version = ?1 WHERE id = ?2 AND timing_version <> ?1", timing_version,
      task);
  const int64_t final_id = writing(key).execute(
      "INSERT INTO finals (task, job, toolchain, validator_epoch, created_unix_ms) "
      "VALUES (?, ?, ?, ?, ?)",
      task, stored_job_id(job), put_toolchain(toolchain), kValidatorEpoch, now_unix_ms());
  for (const FinalEntry& entry : entries) {
    writing(key).execute(
        "INSERT INTO final_entries (final, task, trial, artifact, template_epoch, outcome, "
        "  message, latency_us, spread, error) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        final_id, task, entry.trial, entry.artifact_hash, template_epoch(entry.template_name),
        to_text(entry.result.outcome), entry.result.message, stored_latency(entry.result),
        entry.result.spread, entry.result.error);
  }
  return final_id;
}

void ScheduleWriter::discard(const ResultIds& results) {
  for (const int64_t id : results.finals) {
    reopen_task(writing().integer("SELECT task FROM finals WHERE id = ?", id));
    writing().execute(
        "DELETE FROM revocations WHERE (task, artifact) IN ("
        "  SELECT task, artifact FROM final_entries WHERE final = ?1 AND outcome <> 'ok' EXCEPT "
        "  SELECT task, artifact FROM final_entries "
        "  WHERE final IN (SELECT id FROM finals WHERE id <> ?1 "
        "                  AND task = (SELECT task FROM finals WHERE id = ?1)) "
        "  AND outcome NOT IN ('ok', 'compile_error', 'unsupported'))",
        id);
    writing().execute("DELETE FROM final_entries WHERE final = ?", id);
    writing().execute("DELETE FROM finals WHERE id = ?", id);
  }
  for (const int64_t id : results.trials) {
    reopen_task(writing().integer("SELECT task FROM trials WHERE id = ?", id));
    writing().execute(
        "DELETE FROM trials WHERE id = ?1 "
        "AND NOT EXISTS (SELECT 1 FROM final_entries WHERE trial = ?1)",
        id);
  }
}

void ScheduleWriter::reopen_task(std::optional<int64_t> task) {
  writing().execute("DELETE FROM converged_searches WHERE task = ?", task);
  writing().execute("DELETE FROM finished_sweeps WHERE task = ?", task);
}

void ScheduleWriter::set_convergence(const TaskKey& key, const Convergence& convergence) {
  transaction().execute(
      "INSERT OR REPLACE INTO converged_searches (task, templates_hash, reason) VALUES (?, ?, ?)",
      put_task(key), convergence.templates_hash, convergence.reason);
}

void ScheduleWriter::add_sweep(const TaskKey& key, std::string_view library,
                               std::string_view toolchain) {
  transaction().execute(
      "INSERT OR IGNORE INTO finished_sweeps (task, library, toolchain) VALUES (?, ?, ?)",
      put_task(key), library, put_toolchain(toolchain));
}

void ScheduleWriter::forget_sweeps(const TaskKey& key, std::string_view library) {
  transaction().execute("DELETE FROM finished_sweeps WHERE task = ? AND library = ?",
                        find_task(key), library);
}

void ScheduleWriter::require_file_in_place() {
  try {
    journal_.require_file_in_place();
  } catch (const Error&) {
    marks_.move_all();
    throw;
  }
}

void ScheduleWriter::commit() {
  require_file_in_place();
  if (connection().in_transaction()) {
    require_held();
    connection().execute("COMMIT");
    require_file_in_place();
  }
  for (const size_t slot : std::exchange(changed_slots_, {})) marks_.move_slot(slot);
  if (std::exchange(changed_all_, false)) marks_.move_all();
}

void ScheduleWriter::roll_back() {
  if (connection().in_transaction()) connection().execute("ROLLBACK");
}

sql::Connection& ScheduleWriter::writing() {
  changed_all_ = true;
  return transaction();
}

sql::Connection& ScheduleWriter::writing(const TaskKey& key) {
  changed_slots_.insert(ChangeMarks::slot_of(key.workload));
  return transaction();
}

sql::Connection& ScheduleWriter::transaction() {
  if (connection().in_transaction()) return connection();
  require_file_in_place();
  require_held();
  connection().execute("BEGIN IMMEDIATE");
  return connection();
}

int64_t ScheduleWriter::put_task(const TaskKey& key) {
  if (const std::optional<int64_t> id = find_task(key)) return *id;
  // Whether a device has tasks of its own decides what a query for "cuda" means.
  changed_all_ = changed_all_ || key.imported || is_only_imported(key.device);
  return transaction().execute(
      "INSERT INTO tasks (device, workload, cache, timing_version, imported) "
      "VALUES ((SELECT id FROM devices WHERE name = ?), ?, ?, ?, ?)",
      key.device, to_key(key.workload), to_text(key.cache), kTimingVersion, key.imported);
}

int64_t ScheduleWriter::put_toolchain(std::string_view description) {
  const std::optional<int64_t> id =
      connection().integer("SELECT id FROM toolchains WHERE description = ?", description);
  if (id) return *id;
  return transaction().execute("INSERT INTO toolchains (description) VALUES (?)", description);
}

void ScheduleWriter::pin(const Record& record) {
  if (!record.invalid.empty()) bad_input("record {} is invalid: {}", record.id, record.invalid);
  const TaskKey local{record.key.device, record.key.workload, record.key.cache};
  writing().execute("INSERT OR REPLACE INTO pins (task, trial) VALUES (?, ?)", put_task(local),
                    record.id);
}

void ScheduleWriter::unpin(const Record& record) {
  writing().execute("DELETE FROM pins WHERE trial = ?", record.id);
}

void ScheduleWriter::revoke(const Record& record, Outcome outcome, std::string_view message) {
  unpin(record);
  writing().execute(
      "INSERT OR IGNORE INTO revocations (task, artifact, outcome, message) "
      "SELECT every.id, ?, ?, ? FROM trials JOIN tasks AS own ON own.id = trials.task "
      "JOIN tasks AS every ON every.device = own.device AND every.workload = own.workload "
      "WHERE trials.id = ?",
      record.artifact_hash, to_text(outcome), clean_text(message, kMaxMessageBytes), record.id);
}

void ScheduleWriter::revoke_by_hand(const Record& record, std::string_view reason) {
  revoke(record, Outcome::kRuntimeError,
         fmt::format("an admin revoked it{}{}", reason.empty() ? "" : ": ", reason));
}

void ScheduleWriter::set_recheck(const Record& record, Recheck state, std::string_view message) {
  writing().execute(
      "INSERT OR REPLACE INTO failure_reports (trial, message, recheck, created_unix_ms) "
      "VALUES (?, ?, ?, ?)",
      record.id, clean_text(message, kMaxMessageBytes),
      kRecheckNames.at(static_cast<size_t>(state)), now_unix_ms());
}

int64_t ScheduleWriter::add_imported_trial(const Record& record) {
  const int64_t id = add_trial(record);
  writing().execute("UPDATE trials SET created_unix_ms = ? WHERE id = ?", record.created_unix_ms,
                    id);
  return id;
}

bool ScheduleWriter::has_final_entry(const FinalEntry& entry) const {
  return connection()
      .integer("SELECT 1 FROM final_entries WHERE trial = ? AND latency_us = ?", entry.trial,
               entry.result.latency_us)
      .has_value();
}

}  // namespace hone
