// The documents about jobs and workers.
#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "common/error.h"
#include "report/history.h"
#include "report/job_json.h"
#include "report/request.h"
#include "schedule_db/wire.h"
#include "workload/range.h"
#include "workload/wire.h"

namespace hone {

using nlohmann::ordered_json;

namespace {

constexpr int64_t kJobsBrowsed = 1'000;

v1::JobStatus current_status(const DocumentSources& sources, const StoredJob& job) {
  return sources.live_status && !has_ended(job.state) ? sources.live_status(job.id) : to_proto(job);
}

CacheMode cache_mode_of(const StoredJob& job) {
  v1::JobSpec spec;
  const bool cold =
      spec.ParseFromString(job.spec) && spec.tuning().timing().cache() == v1::CACHE_MODE_COLD;
  return cold ? CacheMode::kCold : CacheMode::kWarm;
}

std::set<std::string_view> precisions_of(const v1::JobStatus& status, const Operators& operators) {
  std::set<std::string_view> precisions;
  for (const v1::TaskStatus& task : status.tasks()) {
    precisions.insert(to_text(operators.parse(task.workload()).precision()));
  }
  return precisions;
}

void add_roofline_facts(ordered_json& task, const Workload& workload, const Device& device) {
  task["precision"] = to_text(workload.precision());
  task["traffic_bytes"] = workload.op().least_traffic_bytes();
  task["peak_tflops"] = peak_tflops(device, workload.precision());
  task["roofline_us"] = roofline_us(workload, device);
}

/// The trials that a job's or a task's page singles out.
void collect_notable_trials(const ordered_json& page, std::set<int64_t>& trials) {
  for (const char* name : {"best", "best_generated", "vendor"}) {
    if (page.contains(name)) trials.insert(page[name].at("record").get<int64_t>());
  }
  for (const char* name : {"failures", "finalists"}) {
    for (const ordered_json& row : page.value(name, ordered_json::array())) {
      trials.insert(row.at("record").get<int64_t>());
    }
  }
}

}  // namespace

ordered_json jobs_document(const DocumentRequest& request) {
  std::vector<StoredJob> jobs = request.sources.database.jobs(kJobsBrowsed);
  std::ranges::reverse(jobs);
  ordered_json document{{"jobs", ordered_json::array()}};
  const auto [first, end] = request.paginate(std::ssize(jobs), document);
  for (int64_t index = first; index < end; ++index) {
    const v1::JobStatus status = current_status(request.sources, jobs[index]);
    ordered_json row = job_summary_json(status);
    row["progress"] = status.progress();
    row["task_count"] = status.tasks_size();
    row["precisions"] = precisions_of(status, request.catalogue().operators);
    row["total"] = totals_json(status);
    document["jobs"].push_back(std::move(row));
  }
  return document;
}

ordered_json job_document(const DocumentRequest& request) {
  const int64_t id = request.required_number("job");
  const std::optional<StoredJob> job = request.sources.database.job(id);
  if (!job) fail(ErrorKind::kNotFound, "there is no job {}; `tunectl jobs` lists them", id);
  const v1::JobStatus status = current_status(request.sources, *job);
  const CacheMode cache = cache_mode_of(*job);
  std::optional<Device> device;  // A job has none until a worker matches.
  if (!status.device().empty()) device = request.device(status.device());

  ordered_json document = job_json(status);
  document["progress"] = status.progress();
  document["cache"] = to_text(cache);
  if (device) document["memory_gb_per_s"] = device->memory_gb_per_s;
  FailureTally failures;
  for (ordered_json& task : document["tasks"]) {
    const Workload workload =
        request.catalogue().operators.parse(task.at("workload").get<std::string>());
    const std::vector<TrialSummary> trials =
        request.sources.database.summaries({status.device(), workload, cache});
    task["shape"] = summary(workload);
    task["convergence"] = convergence_json(trials);
    if (device) add_roofline_facts(task, workload, *device);
    failures.add(trials);
  }
  document["failures"] = failures.to_json();
  return document;
}

ordered_json report_document(const DocumentRequest& request) {
  ordered_json pages = ordered_json::array();
  std::set<int64_t> trials;
  const auto add_page = [&](const char* name, auto write, const DocumentFields& fields) {
    ordered_json page = write({request.sources, fields});
    collect_notable_trials(page, trials);
    pages.push_back({{"name", name}, {"fields", fields}, {"document", page}});
    return page;
  };
  const ordered_json job = add_page("job", job_document, request.fields);
  for (const ordered_json& task : job.at("tasks")) {
    if (job.at("device").get<std::string>().empty()) break;
    collect_notable_trials(task, trials);
    add_page("task", task_document,
             {{"device", job.at("device")},
              {"workload", task.at("workload")},
              {"cache", job.at("cache")}});
  }
  for (const int64_t trial : std::set(trials)) {
    // A job's stored status can name a trial that this version no longer reads.
    if (request.sources.database.trials({.id = trial}).empty()) continue;
    add_page("trial", trial_document, {{"trial", std::to_string(trial)}});
  }
  return {{"pages", pages}};
}

ordered_json workers_document(const DocumentRequest& request) {
  ordered_json workers = ordered_json::array();
  const v1::WorkerList list =
      request.sources.workers ? request.sources.workers() : v1::WorkerList();
  for (const v1::WorkerList::Worker& worker : list.workers())
    workers.push_back(worker_json(worker));
  return {{"workers", workers}};
}

}  // namespace hone
