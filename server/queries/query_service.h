// What the query service does, without gRPC. Any thread may call any method.
#pragma once

#include <map>
#include <mutex>
#include <thread>

#include "server/coordinator.h"
#include "server/queries/best_records.h"
#include "server/queries/reader_pool.h"
#include "server/queries/reply_cache.h"

namespace hone::v1 {
class Answer;
class GetBestReply;
class GetBestRequest;
class RecordRequest;
}  // namespace hone::v1

namespace hone::server {

class QueryService {
 public:
  QueryService(const Settings& settings, Coordinator& coordinator, ReaderPool& readers);

  v1::GetBestReply best(const v1::GetBestRequest& request);
  v1::Answer record(const v1::RecordRequest& request);
  std::string artifact(const std::string& hash);

  v1::Answer report_failure(const v1::RecordRequest& request);
  v1::Answer pin(const v1::RecordRequest& request);
  v1::Answer unpin(const v1::RecordRequest& request);
  v1::Answer revoke(const v1::RecordRequest& request);
  v1::Answer allow_kernel(const v1::RecordRequest& request, bool allowed);

 private:
  void tune_misses(const v1::GetBestRequest& request, v1::GetBestReply& reply);
  v1::Answer change_record(int64_t id, const std::function<void(Scheduler&)>& change);

  const Settings& settings_;
  Coordinator& coordinator_;
  ReaderPool& readers_;
  ReplyCache cache_{coordinator_.change_marks(), settings_.catalogue.operators};
  BestRecords best_records_{coordinator_.change_marks(), readers_, settings_.catalogue.operators};
  std::mutex mutex_;
  /// By device, cache mode and workload, so that asking again queues nothing more.
  std::map<std::string, int64_t> jobs_for_misses_;
  std::map<int64_t, double> queued_s_;  ///< When each of those jobs was.
  std::jthread reading_ahead_;
};

}  // namespace hone::server
