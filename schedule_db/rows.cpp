#include "schedule_db/rows.h"

#include <algorithm>

#include "common/text.h"
#include "workload/wire.h"

namespace hone {

Record read_record(const sql::Rows& row, TaskKey key) {
  return {.id = row.integer(0),
          .key = std::move(key),
          .job = row.integer(1),
          .template_name = row.text(2),
          .template_hash = row.text(3),
          .config = parse_config(row.text(4)),
          .role = parse_record_role(row.text(5)),
          .result = {.outcome = parse_outcome(row.text(15)),
                     .message = clean_text(row.text(16), kMaxMessageBytes),
                     .latency_us = row.real(17),
                     .spread = row.real(18),
                     .error = row.real(19),
                     .compile_ms = row.real(11),
                     .registers = static_cast<int>(row.integer(12)),
                     .local_bytes = static_cast<int>(row.integer(13))},
          .toolchain = row.text(6),
          .artifact_hash = row.text(14),
          .deterministic = row.integer(7) != 0,
          .workspace_bytes = row.integer(8),
          .arithmetic = row.text(9),
          .created_unix_ms = row.integer(10)};
}

TaskKey read_task_key(const Operators& operators, const sql::Rows& row, int first) {
  return {row.text(first), operators.parse_key(row.text(first + 1)),
          parse_cache_mode(row.text(first + 2)), row.integer(first + 3) != 0};
}

/// Fastest first. For so few rows, SQLite's sorter takes longer to set up than they do to read.
std::vector<StandingEntry> read_standing_entries(sql::Connection& connection, int64_t task) {
  std::vector<StandingEntry> entries;
  sql::Rows row = connection.query(
      "SELECT latency_us, trial, template_epoch, validator_epoch, spread, error, artifact, message "
      "FROM standings WHERE task = ?",
      task);
  while (row.next()) {
    entries.push_back({row.real(0), row.integer(1), row.integer(2), row.integer(3), row.real(4),
                       row.real(5), row.text(6), row.text(7)});
  }
  std::ranges::sort(entries, {}, [](const StandingEntry& entry) {
    return std::pair(entry.latency_us, entry.trial);
  });
  return entries;
}

std::vector<StoredJob> read_jobs(sql::Rows rows) {
  std::vector<StoredJob> jobs;
  for_each_readable(std::move(rows), [&](const sql::Rows& row) {
    jobs.push_back({row.integer(0), parse_job_state(row.text(1)), row.integer(2) != 0, row.text(3),
                    row.text(4)});
  });
  return jobs;
}

/// Only the conditions that are asked for are written, so that SQLite can use its indexes.
std::string trials_query(const TrialFilter& filter) {
  std::string conditions;
  if (!filter.device.empty()) conditions += " AND named.name = ?2 AND +devices.name = ?2";
  if (filter.workload) conditions += " AND sought.workload = ?3 AND +tasks.workload = ?3";
  if (filter.cache) conditions += " AND sought.cache = ?4 AND +tasks.cache = ?4";
  if (filter.imported) conditions += fmt::format(" AND +tasks.imported = {:d}", *filter.imported);
  if (filter.job) conditions += " AND found.job = ?5";
  if (filter.id) conditions += " AND found.id = ?6";
  if (filter.outcome) conditions += " AND coalesce(revoked.outcome, trials.outcome) = ?7";
  if (!filter.template_name.empty()) conditions += " AND template = ?8";
  return fmt::format(
      "SELECT {}, entry.artifact, coalesce(revoked.outcome, trials.outcome), "
      "  coalesce(revoked.message, trials.message), "
      "  iif(revoked.outcome IS NULL, trials.latency_us, NULL), trials.spread, trials.error, "
      "  devices.name, tasks.workload, tasks.cache, tasks.imported, "
      "  entry.template_epoch, (SELECT validator_epoch FROM finals WHERE id = entry.final), "
      "  tasks.timing_version "
      "FROM (SELECT id, task, job FROM trials) AS found "
      "JOIN tasks AS sought ON sought.id = found.task "
      "JOIN devices AS named ON named.id = sought.device "
      "CROSS JOIN trials ON trials.id = +found.id CROSS JOIN tasks ON tasks.id = +trials.task "
      "CROSS JOIN devices ON devices.id = +tasks.device "
      "CROSS JOIN toolchains ON toolchains.id = trials.toolchain "
      "LEFT JOIN final_entries AS entry ON +entry.trial = trials.id AND entry.rowid = "
      "  (SELECT rowid FROM final_entries WHERE trial = trials.id ORDER BY final DESC LIMIT 1) "
      "LEFT JOIN revocations AS revoked "
      "  ON revoked.task = trials.task AND revoked.artifact = entry.artifact "
      "WHERE tasks.timing_version <= ?1{} ORDER BY found.id DESC LIMIT ?9",
      kRecordColumns, conditions);
}

}  // namespace hone
