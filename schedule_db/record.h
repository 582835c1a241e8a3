// What the database holds, as plain values.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "workload/config.h"
#include "workload/device.h"
#include "workload/recipe.h"
#include "workload/trial.h"
#include "workload/workload.h"

namespace hone {

enum class RecordRole {
  kCandidate,  ///< Computes the whole workload.
  kBaseline,   ///< A vendor call that may leave the epilogue out. It is never served.
};

/// What one search is for. Times are comparable only within a key.
struct TaskKey {
  std::string device;  ///< Its device_name.
  Workload workload;
  CacheMode cache = CacheMode::kWarm;
  bool imported = false;  ///< What was measured elsewhere is kept apart.
  bool operator==(const TaskKey&) const = default;
};

/// One trial.
struct Record {
  int64_t id = 0;
  TaskKey key;
  int64_t job = 0;
  std::string template_name;  ///< For the vendor, the library.
  std::string template_hash;
  Config config;
  RecordRole role = RecordRole::kCandidate;
  TrialResult result;
  std::string toolchain;
  std::string artifact_hash;  ///< Empty unless it has been in a final.
  bool deterministic = true;
  int64_t workspace_bytes = 0;
  std::string arithmetic;
  int64_t created_unix_ms = 0;
  int timing_version = kTimingVersion;  ///< That of its task's latest final.
  bool stale = false;                   ///< Its template has changed since.
  /// Its last final was below its template's or the validator's epoch, so its stored kernel is
  /// never served.
  bool outdated = false;
  bool pinned = false;
  std::string invalid;  ///< Why a finalist must not be launched.
  /// It is an authored kernel for a built-in operator, which the database's owner has not allowed.
  bool withheld = false;
  /// If it answers for the workload of its key: the ranged workload that it was tuned for.
  std::optional<Workload> range;

  bool is_authored() const { return template_hash.starts_with(kAuthoredHashPrefix); }
  bool is_servable() const { return role == RecordRole::kCandidate && !withheld; }
};

/// These outcomes say nothing of another compiler or library.
inline bool depends_on_toolchain(Outcome outcome) {
  return outcome == Outcome::kCompileError || outcome == Outcome::kUnsupported;
}

/// A compiler that refuses a source says why. One that had no room, or was stopped, may not.
inline bool was_workers_fault(const Record& trial) {
  return trial.result.outcome == Outcome::kCompileError &&
         trial.result.message.find_first_not_of(" \n") == std::string::npos;
}

/// How a record that a client reported as failing has fared since.
enum class Recheck { kNone, kWaiting, kPassed, kFailed };

/// Of a trial, what is cheap to read for very many.
struct TrialSummary {
  int64_t id = 0;
  std::string template_name;
  Outcome outcome = Outcome::kOk;
  double latency_us = 0;
  std::string failure;  ///< The message of one that failed.
};

inline bool is_vendor_library(std::string_view name) {
  return name == "cudnn" || name == "cublaslt";
}

/// The latest final of a key. Each record's result is what that final measured.
struct Standing {
  std::optional<Record> best;
  std::optional<Record> best_generated;
  std::optional<Record> vendor;  ///< The least of the vendor's candidates and baselines.
  std::vector<Record> entries;   ///< All that are valid, baselines too, fastest first.
  std::optional<Record> pinned;  ///< From any final. The others take no account of it.
};

enum class JobState { kQueued, kRunning, kDone, kFailed, kCancelled };

inline bool has_ended(JobState state) { return state >= JobState::kDone; }

struct StoredJob {
  int64_t id = 0;
  JobState state = JobState::kQueued;
  bool resumable = false;  ///< False for the job of a private server.
  std::string spec;        ///< A serialised v1::JobSpec.
  std::string status;      ///< A serialised v1::JobStatus, as it was last saved.
};

/// Why a search needs no more trials, and under which templates that held.
struct Convergence {
  std::string templates_hash;
  std::string reason;
};

std::string_view to_text(RecordRole role);
std::string_view to_text(JobState state);
RecordRole parse_record_role(std::string_view text);
JobState parse_job_state(std::string_view text);

/// The clock that stamps records and jobs.
int64_t now_unix_ms();

}  // namespace hone
