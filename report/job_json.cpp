#include "report/job_json.h"

#include <array>
#include <nlohmann/json.hpp>

#include "common/error.h"
#include "report/job_totals.h"
#include "schedule_db/wire.h"
#include "workload/config.h"
#include "workload/wire.h"

namespace hone {
namespace {

using nlohmann::ordered_json;

ordered_json strings_json(const google::protobuf::RepeatedPtrField<std::string>& strings) {
  return std::vector<std::string>(strings.begin(), strings.end());
}

ordered_json task_status_json(const v1::TaskStatus& task) {
  ordered_json json{{"workload", task.workload()},         {"flops", task.flops()},
                    {"nodes", strings_json(task.nodes())}, {"calls", task.calls()},
                    {"state", to_text(task.state())},      {"message", task.message()}};
  add_standing_json(json, task.standing());
  if (!task.vendor_message().empty()) json["vendor_message"] = task.vendor_message();
  ordered_json& trials = json["trials"] = ordered_json::object();
  for (int outcome = 0; outcome < std::min(kOutcomeCount, task.trials_by_outcome_size());
       ++outcome) {
    trials[std::string(to_text(static_cast<Outcome>(outcome)))] = task.trials_by_outcome(outcome);
  }
  json["new_trials"] = task.new_trials();
  json["vendor_trials"] = task.vendor_trials();
  return json;
}

}  // namespace

std::string_view to_text(v1::State state) {
  constexpr std::array<std::string_view, 5> kNames{"queued", "running", "done", "failed",
                                                   "cancelled"};
  return static_cast<size_t>(state) < kNames.size() ? kNames[state] : "unknown";
}

ordered_json record_json(const v1::Record& record) {
  const v1::TrialResult& result = record.result();
  return {{"template", record.template_name()},
          {"config", parse_config(record.config())},
          {"latency_us", result.latency_us()},
          {"spread", result.spread()},
          {"error", result.error()},
          {"message", result.message()},
          {"record", record.id()},
          {"role", record.role() == v1::ROLE_BASELINE ? "baseline" : "candidate"},
          {"arithmetic", record.arithmetic()},
          {"deterministic", record.deterministic()},
          {"workspace_bytes", record.workspace_bytes()},
          {"stale", record.stale()},
          {"timing_version", record.timing_version()},
          {"imported", record.imported()},
          {"pinned", record.pinned()},
          {"range", record.range().empty() ? ordered_json() : ordered_json(record.range())},
          {"toolchain", record.toolchain()},
          {"artifact", record.artifact_hash()}};
}

ordered_json trial_json(const Record& trial) {
  ordered_json json{{"job", std::to_string(trial.job)},
                    {"device", trial.key.device},
                    {"workload", to_text(trial.key.workload)},
                    {"cache", to_text(trial.key.cache)},
                    {"outcome", to_text(trial.result.outcome)}};
  json.update(record_json(to_proto(trial)));
  if (trial.result.outcome != Outcome::kOk) json["latency_us"] = nullptr;
  if (trial.is_authored()) json["authored"] = true;
  json["compile_ms"] = trial.result.compile_ms;
  json["registers"] = trial.result.registers;
  json["local_bytes"] = trial.result.local_bytes;
  json["created_unix_ms"] = trial.created_unix_ms;
  return json;
}

void add_standing_json(ordered_json& task, const v1::Standing& standing) {
  if (standing.has_best()) task["best"] = record_json(standing.best());
  if (standing.has_best_generated())
    task["best_generated"] = record_json(standing.best_generated());
  if (standing.has_vendor()) task["vendor"] = record_json(standing.vendor());
  if (standing.has_best() && standing.has_vendor()) {
    task["speedup"] = latency_of(standing.vendor()) / latency_of(standing.best());
  }
}

ordered_json job_summary_json(const v1::JobStatus& status) {
  return {{"job", std::to_string(status.job())}, {"state", to_text(status.state())},
          {"message", status.message()},         {"name", status.name()},
          {"device", status.device()},           {"created_unix_ms", status.created_unix_ms()},
          {"elapsed_s", status.elapsed_s()},     {"new_trials", status.new_trials()}};
}

ordered_json totals_json(const v1::JobStatus& status) {
  const JobTotals totals = totals_of(status);
  ordered_json json{{"tasks", totals.answered}, {"latency_us", totals.latency_us}};
  if (totals.best.count() > 0) {
    json["compared_tasks"] = totals.best.count();
    json["vendor_latency_us"] = totals.vendor_us;
    json["compared_latency_us"] = totals.compared_us;
    json["mean_speedup"] = totals.best.value();
  }
  if (totals.generated.count() > 0) json["mean_generated_speedup"] = totals.generated.value();
  return json;
}

ordered_json job_json(const v1::JobStatus& status) {
  ordered_json json = job_summary_json(status);
  json["tasks"] = ordered_json::array();
  for (const v1::TaskStatus& task : status.tasks()) json["tasks"].push_back(task_status_json(task));
  json["fusions"] = ordered_json::array();
  for (const v1::TaskStatus& task : status.fusions())
    json["fusions"].push_back(task_status_json(task));
  json["skipped"] = ordered_json::array();
  for (const v1::JobStatus::Skipped& skipped : status.skipped()) {
    json["skipped"].push_back({{"node", skipped.node()}, {"reason", skipped.reason()}});
  }
  json["notices"] = strings_json(status.notices());
  json["total"] = totals_json(status);
  json["total"]["leaves_out"] = strings_json(status.conversions());
  return json;
}

void add_rooflines(ordered_json& document, const Device& device, const Operators& operators) {
  for (ordered_json& task : document["tasks"]) {
    task["roofline_us"] =
        roofline_us(operators.parse(task.at("workload").get<std::string>()), device);
  }
}

std::string worker_state(const v1::WorkerList::Worker& worker) {
  if (!worker.benched().empty()) return "benched";
  if (worker.draining()) return "draining";
  return worker.held() > 0 ? "busy" : "idle";
}

ordered_json worker_json(const v1::WorkerList::Worker& worker) {
  return {{"worker", std::to_string(worker.id())},
          {"label", worker.label()},
          {"device", worker.device()},
          {"state", worker_state(worker)},
          {"draining", worker.draining()},
          {"benched", worker.benched()},
          {"held", worker.held()},
          {"trials", worker.trials()},
          {"toolchain", worker.toolchain()},
          {"last_fault", worker.last_fault()}};
}

}  // namespace hone
