// Reads a schedule database, with or without a server running on it. One thread at a time may use
// a reader; open one for each thread.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "catalogue/catalogue.h"
#include "schedule_db/record.h"
#include "schedule_db/stored_kernels.h"
#include "workload/device.h"

namespace hone {
namespace sql {
class Connection;
}

/// A field that is left empty matches every trial.
struct TrialFilter {
  std::string device;
  std::optional<Workload> workload;
  std::optional<CacheMode> cache;
  std::optional<bool> imported;
  std::optional<int64_t> job;
  std::optional<int64_t> id;
  std::optional<Outcome> outcome;
  std::string template_name;
  int64_t limit = -1;  ///< Keeps the latest so many; -1 keeps all.
};

/// Throws kBadInput if there is no such file.
void require_database(const std::filesystem::path& file);

class ScheduleReader {
 public:
  /// Opens the file read-only. A missing file reads as an empty database; a damaged, foreign or
  /// newer one is refused. The catalogue decides what can be read, what is stale and what is
  /// served.
  ScheduleReader(const std::filesystem::path& file, Catalogue catalogue);
  virtual ~ScheduleReader();

  const Catalogue& catalogue() const { return catalogue_; }
  StoredKernels kernels() const { return {*this, *connection_}; }

  /// Whether a new reader might see what this one cannot, as when the file has been replaced.
  bool should_reopen() const;

  /// The one definition of best. An outdated record stands only if it was imported, and can be
  /// rebuilt.
  Standing standing(const TaskKey& key) const;

  using RecordVisitor = std::function<bool(Record)>;
  /// Offers the standing's pin and then its entries until one is taken, and reads no further.
  bool offer_standing(const TaskKey& key, const RecordVisitor& take) const;

  /// What would stand in a local key but for its epoch: the pin, then the entries by time.
  std::vector<Record> outdated_records(const TaskKey& key) const;
  /// The device's local keys that may have imported or outdated records.
  std::vector<TaskKey> keys_to_confirm(std::string_view device) const;
  /// The record's config, from today's template. Nothing if that refuses it, or for the vendor's.
  std::optional<Recipe> rebuilt(const Record& record) const;

  /// All that `read` reads is of one moment, and takes one lock. Calls do not nest.
  void at_one_moment(const std::function<void()>& read) const;

  /// Oldest first. A trial that failed in a final shows that failure. Rows that this version cannot
  /// read are left out.
  std::vector<Record> trials(const TrialFilter& filter) const;

  /// A candidate that has been in a final, with the latest time that one gave it. Throws kNotFound
  /// for any other id.
  Record finalist(int64_t id) const;
  Recheck recheck(int64_t id) const;
  std::vector<int64_t> waiting_rechecks() const;

  /// All of a key's trials, as trials() would give them.
  std::vector<TrialSummary> summaries(const TaskKey& key) const;

  /// A finalist's serialised recipe.
  std::optional<std::string> artifact(std::string_view hash) const;

  std::vector<Device> devices() const;
  /// Whether the device has imported results, and none of its own.
  bool is_only_imported(std::string_view device) const;
  /// The latest `limit` keys that were opened for tuning.
  std::vector<TaskKey> keys(int64_t limit) const;
  /// The ranged workloads that have had a final, here or elsewhere.
  std::vector<Workload> ranged_workloads(std::string_view device, CacheMode cache) const;
  std::optional<Convergence> convergence(const TaskKey& key) const;
  /// Whether all of the library's engines were tried under that toolchain.
  bool has_sweep(const TaskKey& key, std::string_view library, std::string_view toolchain) const;

  /// The latest `limit`, oldest first.
  std::vector<StoredJob> jobs(int64_t limit) const;
  std::vector<StoredJob> unfinished_jobs() const;
  std::optional<StoredJob> job(int64_t id) const;

 protected:
  ScheduleReader(std::unique_ptr<sql::Connection> connection, Catalogue catalogue);

  sql::Connection& connection() const { return *connection_; }
  std::optional<int64_t> find_task(const TaskKey& key) const;
  int template_epoch(std::string_view name) const;

 private:
  /// Outdated ones too.
  bool offer_entries(int64_t task, const TaskKey& key, const RecordVisitor& take) const;
  /// Sets whether it is stale, and whether it is withheld.
  void mark(Record& record) const;
  bool is_outdated(const Record& record, int64_t template_epoch, int64_t validator_epoch) const;
  bool stands(const Record& entry) const;
  /// It may be invalid.
  std::optional<Record> pinned_record(int64_t task, const TaskKey& key) const;

  std::unique_ptr<sql::Connection> connection_;
  Catalogue catalogue_;
};

}  // namespace hone
