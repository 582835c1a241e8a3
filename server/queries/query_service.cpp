#include "server/queries/query_service.h"

#include "authored/kernel_operator.h"
#include "common/error.h"
#include "common/text.h"
#include "hone/v1/job.pb.h"
#include "hone/v1/query_service.pb.h"
#include "schedule_db/serving.h"
#include "server/jobs/job_wire.h"

namespace hone::server {

QueryService::QueryService(const Settings& settings, Coordinator& coordinator, ReaderPool& readers)
    : settings_(settings), coordinator_(coordinator), readers_(readers) {
  if (settings_.is_private) return;  // Its one client asks little.
  reading_ahead_ =
      std::jthread([this](const std::stop_token& stop) { best_records_.keep_reading_ahead(stop); });
}

v1::GetBestReply QueryService::best(const v1::GetBestRequest& request) {
  // Records that were read ahead are as quick as the cache, unless their recipes must be read.
  const bool reads_recipes = needs_recipes(request);
  std::optional<v1::GetBestReply> known;
  if (!reads_recipes) known = best_records_.answer(request);
  if (known) return std::move(*known);
  v1::GetBestReply reply = cache_.answer(request, [&] {
    if (reads_recipes) known = best_records_.answer(request);
    if (!known) readers_.read([&](const ScheduleReader& db) { known = answer_query(db, request); });
    return std::move(known.value());
  });
  if (request.tune_on_miss()) tune_misses(request, reply);
  return reply;
}

void QueryService::tune_misses(const v1::GetBestRequest& request, v1::GetBestReply& reply) {
  // A miss that tuning did not fix gets no other job for this long.
  constexpr double kRetuneMissS = 3600;
  // No worker will ever have a mistyped device, or an architecture's typical card.
  if (!reply.has_device() || reply.device().model() == typical_device(90).model) return;
  v1::JobSpec spec;
  spec.set_name("misses of a query");
  spec.set_device(reply.device().name());
  spec.mutable_tuning()->mutable_timing()->set_cache(request.cache());
  std::map<std::string, std::vector<int>> misses;
  for (int i = 0; i < reply.answers_size(); ++i) {
    if (reply.answers(i).has_record() && !reply.answers(i).unmeasured()) continue;
    const Workload workload = settings_.catalogue.operators.parse(request.workloads(i));
    if (authored::is_authored(workload)) continue;
    const std::string& key = to_key(workload);
    misses[fmt::format("{} {} {}", spec.device(), static_cast<int>(request.cache()), key)]
        .push_back(i);
  }
  if (misses.empty()) return;

  const std::scoped_lock lock(mutex_);
  coordinator_.inspect([&](const Scheduler& scheduler) {
    const size_t forgotten = std::erase_if(queued_s_, [&](const auto& job) {
      return settings_.now_s() > job.second + kRetuneMissS && scheduler.has_job_ended(job.first);
    });
    if (forgotten == 0) return;
    std::erase_if(jobs_for_misses_,
                  [&](const auto& miss) { return !queued_s_.contains(miss.second); });
  });
  for (const auto& [key, places] : misses) {
    if (!jobs_for_misses_.contains(key)) spec.add_workloads(request.workloads(places.front()));
  }
  int64_t new_job = 0;
  if (!spec.workloads().empty()) {
    JobPlan plan = plan_job(spec, "", settings_.catalogue);
    coordinator_.change([&](Scheduler& scheduler) { new_job = scheduler.submit(std::move(plan)); });
    queued_s_[new_job] = settings_.now_s();
  }
  for (const auto& [key, places] : misses) {
    const int64_t job = jobs_for_misses_.try_emplace(key, new_job).first->second;
    for (const int place : places) reply.mutable_answers(place)->set_job(job);
  }
}

v1::Answer QueryService::record(const v1::RecordRequest& request) {
  v1::Answer answer;
  readers_.read(
      [&](const ScheduleReader& db) { answer = answer_by_id(db, request.record(), true); });
  return answer;
}

std::string QueryService::artifact(const std::string& hash) {
  std::optional<std::string> bytes;
  readers_.read([&](const ScheduleReader& db) { bytes = db.artifact(hash); });
  if (!bytes) fail(ErrorKind::kNotFound, "there is no artifact {}", clean_text(hash, 80));
  return std::move(*bytes);
}

v1::Answer QueryService::change_record(int64_t id, const std::function<void(Scheduler&)>& change) {
  v1::Answer answer;
  coordinator_.change([&](Scheduler& scheduler) {
    change(scheduler);
    answer = answer_by_id(scheduler.db(), id, false);
  });
  return answer;
}

v1::Answer QueryService::report_failure(const v1::RecordRequest& request) {
  return change_record(request.record(), [&](Scheduler& scheduler) {
    scheduler.rechecks().report_failure(request.record(), request.message());
  });
}

v1::Answer QueryService::pin(const v1::RecordRequest& request) {
  return change_record(request.record(), [&](Scheduler& scheduler) {
    scheduler.db().pin(scheduler.db().finalist(request.record()));
  });
}

v1::Answer QueryService::unpin(const v1::RecordRequest& request) {
  return change_record(request.record(), [&](Scheduler& scheduler) {
    scheduler.db().unpin(scheduler.db().finalist(request.record()));
  });
}

v1::Answer QueryService::allow_kernel(const v1::RecordRequest& request, bool allowed) {
  v1::Answer answer;
  coordinator_.change([&](Scheduler& scheduler) {
    scheduler.db().allow_kernel(request.record(), allowed);
    answer = answer_of_trial(scheduler.db(), request.record());
  });
  return answer;
}

v1::Answer QueryService::revoke(const v1::RecordRequest& request) {
  return change_record(request.record(), [&](Scheduler& scheduler) {
    scheduler.db().revoke_by_hand(scheduler.db().finalist(request.record()), request.message());
  });
}

}  // namespace hone::server
