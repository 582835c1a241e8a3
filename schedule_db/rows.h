// The rows that the reader asks for, as values. Only this folder includes it.
#pragma once

#include <array>

#include "common/error.h"
#include "schedule_db/reader.h"
#include "schedule_db/sql.h"
#include "workload/operators.h"

namespace hone {

/// The columns that read_record takes first. A query follows them with the artifact and a result:
/// outcome, message, latency, spread and error.
inline constexpr std::string_view kRecordColumns =
    "trials.id, trials.job, template, template_hash, config, role, toolchains.description, "
    "deterministic, workspace_bytes, arithmetic, trials.created_unix_ms, compile_ms, registers, "
    "local_bytes";
inline constexpr int kFirstExtraColumn = 20;
inline constexpr int kFirstEpochColumn = kFirstExtraColumn + 4;
inline constexpr int kTimingVersionColumn = kFirstEpochColumn + 2;

inline constexpr std::array<std::string_view, 4> kRecheckNames{"none", "waiting", "passed",
                                                               "failed"};

/// Runs `read` on each row. A row that it cannot parse, being damaged or from a later version, is
/// passed over; an error of the database itself is not.
template <class Read>
void for_each_readable(sql::Rows rows, Read read) {
  while (rows.next()) {
    try {
      read(rows);
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::kBadInput) throw;
    }
  }
}

struct StandingEntry {
  double latency_us = 0;
  int64_t trial = 0;
  int64_t template_epoch = 0;
  int64_t validator_epoch = 0;
  double spread = 0;
  double error = 0;
  std::string artifact;
  std::string message;
};

Record read_record(const sql::Rows& row, TaskKey key);
TaskKey read_task_key(const Operators& operators, const sql::Rows& row, int first);
std::vector<StandingEntry> read_standing_entries(sql::Connection& connection, int64_t task);
std::vector<StoredJob> read_jobs(sql::Rows rows);
std::string trials_query(const TrialFilter& filter);

}  // namespace hone
