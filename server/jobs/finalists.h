// The leaders of one task, and which of them enter a final.
#pragma once

#include <set>
#include <span>
#include <vector>

#include "schedule_db/writer.h"

namespace hone::server {

/// How many leaders of each kind a final takes.
struct FinalSize {
  int generated = 1;
  int vendor = 1;  ///< Candidates, and as many baselines.
};

class Finalists {
 public:
  /// Starts from the stored standing.
  /// Without `runs_authored`, no authored kernel enters a final.
  Finalists(ScheduleWriter& db, TaskKey key, bool runs_authored);

  /// Takes an ok trial that has its artifact's hash. The artifact is empty if it is stored already;
  /// otherwise it stays in memory for as long as the trial is near the lead.
  void offer(Record record, std::string artifact = {});
  /// The trial with that artifact, once offered, enters the next final however slow it is.
  void force_entry(const std::string& hash) { forced_.insert(hash); }

  bool has_candidate() const;
  bool has(std::string_view template_name, const Config& config) const;

  /// The number of entries if one of them was not in the last final, and otherwise 0.
  size_t entries_due(FinalSize size) const;
  /// The entries, with every artifact stored. Those whose stored artifact is damaged are dropped.
  std::vector<Record> prepare_final(FinalSize size);
  /// Stores the final, drops the entries that failed, and returns the final's id.
  int64_t record_final(int64_t job, std::string_view toolchain,
                       std::span<const FinalEntry> entries);

  const Standing& standing() const { return standing_; }

 private:
  struct Leader {
    Record record;
    std::string artifact;
  };

  /// The incumbent records, the leaders of each kind, and the fastest deterministic kernel.
  std::vector<Record> select_entries(FinalSize size) const;
  void prune();
  bool ensure_stored(const Record& record);
  void drop(const std::string& hash);

  ScheduleWriter& db_;
  TaskKey key_;
  bool runs_authored_;
  Standing standing_;
  std::vector<Leader> leaders_;       ///< Fastest first, by the times of their own trials.
  std::set<std::string> last_final_;  ///< Artifacts' hashes, as are the next three.
  std::set<std::string> forced_;
  std::set<std::string> stored_;
  std::set<std::string> dropped_;
};

}  // namespace hone::server
