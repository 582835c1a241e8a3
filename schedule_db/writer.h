// Writes a schedule database. Writes gather in one transaction, which the writer's own reads see,
// until commit() makes them durable. One thread at a time may use it.
#pragma once

#include <set>
#include <span>

#include "schedule_db/change_marks.h"
#include "schedule_db/journal.h"
#include "schedule_db/reader.h"
#include "schedule_db/writer_lock.h"

namespace hone {

struct FinalEntry {
  int64_t trial = 0;
  std::string template_name;
  std::string artifact_hash;
  TrialResult result;
};

struct ResultIds {
  std::vector<int64_t> trials;
  std::vector<int64_t> finals;
  bool empty() const { return trials.empty() && finals.empty(); }
};

// The lock is a base so that it is taken before the file is opened, and dropped after it is closed.
class ScheduleWriter : private WriterLock, public ScheduleReader {
 public:
  /// Creates or upgrades the file. See WriterLock for `before_waiting`.
  ScheduleWriter(const std::filesystem::path& file, Catalogue catalogue,
                 const std::function<void()>& before_waiting = {});

  /// A device comes before its trials.
  void put_device(const Device& device);

  int64_t add_job(const StoredJob& job);
  /// Sets its state and status.
  void update_job(const StoredJob& job);

  /// Returns the trial's id, which no copy of this database, older or newer, gives to another. The
  /// record's own id, time stamp and artifact are not read.
  int64_t add_trial(const Record& record);
  /// Returns its hash.
  std::string put_artifact(std::string_view bytes);
  /// Makes it the latest of its name and subject. One that was allowed stays so.
  void put_kernel(const authored::AuthoredKernel& kernel, bool allow);
  /// It must have been put.
  void add_job_kernel(int64_t job, const authored::AuthoredKernel& kernel);
  /// Takes any trial of an authored kernel for a built-in operator; throws for another id.
  void allow_kernel(int64_t trial, bool allowed);
  /// Replaces the key's standing, and returns the final's id. Throws if an entry is not an ok trial
  /// of that key with a stored artifact; roll back then.
  int64_t add_final(const TaskKey& key, int64_t job, std::string_view toolchain,
                    std::span<const FinalEntry> entries, int timing_version = kTimingVersion);

  /// Undoes results that cannot be trusted: earlier finals stand again, and the tasks count as
  /// unfinished. A trial that another final has timed is kept.
  void discard(const ResultIds& results);

  void set_convergence(const TaskKey& key, const Convergence& convergence);
  void add_sweep(const TaskKey& key, std::string_view library, std::string_view toolchain);
  void forget_sweeps(const TaskKey& key, std::string_view library);

  // These take a finalist.
  /// Throws kBadInput if it is invalid. It takes the place of any other pin of its key.
  void pin(const Record& record);
  void unpin(const Record& record);
  void revoke(const Record& record, Outcome outcome, std::string_view message);
  void revoke_by_hand(const Record& record, std::string_view reason);
  void set_recheck(const Record& record, Recheck state, std::string_view message);

  /// As add_trial, but it keeps the record's time stamp.
  int64_t add_imported_trial(const Record& record);
  /// Whether some final gave the entry's trial this very time.
  bool has_final_entry(const FinalEntry& entry) const;

  /// Throws if the file has been deleted or replaced, even with nothing to commit.
  void commit();
  void roll_back();
  /// If so, every later change and commit throws.
  bool has_lost_file() const { return journal_.has_lost_file(); }

  const ChangeMarks& change_marks() const { return marks_; }

 private:
  /// The connection, within a transaction, for a change that may bear on any query.
  sql::Connection& writing();
  /// The same, for a change that bears only on queries for the key's workload.
  sql::Connection& writing(const TaskKey& key);
  /// The same, for a change that no query for a best record can see.
  sql::Connection& transaction();
  int64_t put_task(const TaskKey& key);
  void reopen_task(std::optional<int64_t> task);
  int64_t put_toolchain(std::string_view description);

  void require_file_in_place();

  Journal journal_;
  int64_t next_trial_id_;
  ChangeMarks marks_;
  std::set<size_t> changed_slots_;  ///< Since the last commit, as is the next.
  bool changed_all_ = false;
};

}  // namespace hone
