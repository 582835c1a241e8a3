// The best record of each stored task, read ahead of any query. One that asks for records alone
// then needs no SQL, even the first time, and one for recipes reads only those. Each holds until a
// commit touches its workload. Any thread may call `answer`, and one at a time `read_ahead`.
#pragma once

#include <map>
#include <optional>
#include <shared_mutex>
#include <stop_token>
#include <string>
#include <unordered_map>

#include "schedule_db/change_marks.h"
#include "server/queries/reader_pool.h"

namespace hone::v1 {
class GetBestReply;
class GetBestRequest;
}  // namespace hone::v1

namespace hone::server {

class BestRecords {
 public:
  BestRecords(const ChangeMarks& marks, ReaderPool& readers, Operators operators,
              size_t most_tasks = 100'000)
      : marks_(marks),
        readers_(readers),
        operators_(std::move(operators)),
        most_tasks_(most_tasks) {}

  /// What `answer_query` would give. Nothing if the request wants standings, or has a
  /// workload whose best record is not at hand or does not suit its options. It never waits for
  /// `read_ahead`.
  std::optional<v1::GetBestReply> answer(const v1::GetBestRequest& request) const;

  /// Reads those of the latest tasks that are not at hand.
  void read_ahead(const std::stop_token& stop = {});
  /// Does so now and after changes, with pauses that leave it a twentieth of the time.
  void keep_reading_ahead(const std::stop_token& stop);

 private:
  struct Entry {
    size_t slot = 0;
    uint64_t mark = 0;
    std::string answer;
  };
  using Entries = std::unordered_map<std::string, Entry>;  ///< By the workload's own text.
  struct OfDevice {
    std::string description;
    std::map<int, Entries> by_cache;
  };

  bool is_current(const Entry& entry) const {
    return entry.mark == marks_.of_all() + marks_.of_slot(entry.slot);
  }
  std::optional<v1::GetBestReply> records_for(const v1::GetBestRequest& request) const;
  void read_devices();
  void read_record(const TaskKey& key, uint64_t mark_of_all);

  const ChangeMarks& marks_;
  ReaderPool& readers_;
  const Operators operators_;
  const size_t most_tasks_;
  size_t tasks_ = 0;
  mutable std::shared_mutex mutex_;
  std::map<std::string, OfDevice> devices_;
  std::map<std::string, const OfDevice*> meant_by_;  ///< By a request's `device`.
};

}  // namespace hone::server
