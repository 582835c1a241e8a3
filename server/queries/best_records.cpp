#include "server/queries/best_records.h"

#include <spdlog/spdlog.h>

#include <utility>

#include "common/error.h"
#include "common/pause.h"
#include "common/priority.h"
#include "hone/v1/query_service.pb.h"
#include "schedule_db/serving.h"
#include "schedule_db/wire.h"

namespace hone::server {

std::optional<v1::GetBestReply> BestRecords::answer(const v1::GetBestRequest& request) const {
  if (request.with_standings()) return std::nullopt;
  check_query(request);
  std::optional<v1::GetBestReply> reply = records_for(request);
  if (!reply || !needs_recipes(request)) return reply;
  bool is_whole = false;
  readers_.read([&](const ScheduleReader& db) { is_whole = add_recipes(db, request, *reply); });
  if (!is_whole) reply.reset();
  return reply;
}

std::optional<v1::GetBestReply> BestRecords::records_for(const v1::GetBestRequest& request) const {
  const std::shared_lock lock(mutex_, std::try_to_lock);
  if (!lock || request.workloads().empty()) return std::nullopt;
  const auto meant = meant_by_.find(request.device());
  if (meant == meant_by_.end()) return std::nullopt;
  const OfDevice& device = *meant->second;
  const auto of_cache = device.by_cache.find(request.cache());
  if (of_cache == device.by_cache.end()) return std::nullopt;
  const Entries& entries = of_cache->second;

  v1::GetBestReply reply;
  for (const std::string& text : request.workloads()) {
    auto found = entries.find(text);
    if (found == entries.end()) found = entries.find(to_text(operators_.parse(text)));
    if (found == entries.end() || !is_current(found->second)) return std::nullopt;
    v1::Answer& answer = *reply.add_answers();
    answer.ParseFromString(found->second.answer);
    // Options only pass records over, so the best of all is the best of those that suit them.
    if (!suits(request.options(), answer.record())) return std::nullopt;
  }
  reply.mutable_device()->ParseFromString(device.description);
  return reply;
}

void BestRecords::read_ahead(const std::stop_token& stop) {
  // Taken first, so that no record outlives what was read of the devices.
  const uint64_t mark_of_all = marks_.of_all();
  read_devices();
  std::vector<TaskKey> keys;
  readers_.read(
      [&](const ScheduleReader& db) { keys = db.keys(static_cast<int64_t>(most_tasks_)); });
  for (const TaskKey& key : keys) {
    if (stop.stop_requested() || marks_.of_all() != mark_of_all) return;
    read_record(key, mark_of_all);
  }
}

void BestRecords::read_devices() {
  std::map<std::string, Device> meant;
  readers_.read([&](const ScheduleReader& db) {
    std::vector<std::string> names{"", "cpu", "cuda"};
    for (const Device& device : db.devices()) names.push_back(device_name(device));
    for (const std::string& name : names) {
      try {
        if (const std::optional<Device> device = device_meant(db, name)) meant[name] = *device;
      } catch (const Error& error) {
        if (error.kind() != ErrorKind::kBadInput) throw;  // Otherwise it fits several.
      }
    }
  });
  const std::scoped_lock lock(mutex_);
  meant_by_.clear();
  for (const auto& [name, described] : meant) {
    OfDevice& device = devices_[device_name(described)];
    device.description = serialise_device(described);
    meant_by_[name] = &device;
  }
}

void BestRecords::read_record(const TaskKey& key, uint64_t mark_of_all) {
  const auto cache = static_cast<v1::CacheMode>(key.cache);
  const std::string text = to_text(key.workload);
  std::unique_lock lock(mutex_);
  Entries& entries = devices_[key.device].by_cache[cache];
  lock.unlock();  // No other thread changes them.
  const auto known = entries.find(text);
  if (known == entries.end() ? tasks_ == most_tasks_ : is_current(known->second)) return;

  Entry entry{.slot = ChangeMarks::slot_of(key.workload)};
  entry.mark = mark_of_all + marks_.of_slot(entry.slot);
  v1::GetBestRequest request;
  request.set_device(key.device);
  request.set_cache(cache);
  request.add_workloads(text);
  v1::GetBestReply reply;
  readers_.read([&](const ScheduleReader& db) { reply = answer_query(db, request); });
  if (!reply.answers(0).has_record()) return;
  entry.answer = reply.answers(0).SerializeAsString();
  lock.lock();
  if (entries.insert_or_assign(text, std::move(entry)).second) ++tasks_;
}

void BestRecords::keep_reading_ahead(const std::stop_token& stop) {
  using Clock = std::chrono::steady_clock;
  constexpr Clock::duration kLeastPause = std::chrono::seconds(5);
  lower_thread_priority();
  std::optional<uint64_t> read_at;
  while (!stop.stop_requested()) {
    const Clock::time_point begun = Clock::now();
    try {
      if (const uint64_t now = marks_.total(); std::exchange(read_at, now) != now) read_ahead(stop);
    } catch (const std::exception& error) {
      // Queries then read for themselves, and report what is wrong.
      spdlog::debug("could not read records ahead: {}", error.what());
    }
    pause_unless_stopped(stop, std::max(kLeastPause, 19 * (Clock::now() - begun)));
  }
}

}  // namespace hone::server
