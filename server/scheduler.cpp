#include "server/scheduler.h"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "schedule_db/device_choice.h"
#include "server/overload.h"

namespace hone::server {
namespace {

constexpr size_t kMaxWorkers = 1'000;
/// Few, so that other workers get some; not one, so that the next is there when one ends.
constexpr int kFinalSlots = 4;

}  // namespace

// A server issues far fewer than 1,000 numbers a millisecond, so the next starts above them all.
Scheduler::Scheduler(Settings settings, ScheduleWriter& db)
    : environment_{std::move(settings), db},
      leases_(now_unix_ms() * 1'000, environment_.settings.expiry_s) {
  settle();
}

int64_t Scheduler::submit(JobPlan plan) {
  if (jobs_.size() >= kMaxUnfinishedJobs) throw Overload(kMaxUnfinishedJobs, "unfinished jobs");
  choose_device(leases_.devices(!plan.kernels.empty()),
                plan.device);  // Refuses a choice among several.
  return jobs_.start(std::move(plan));
}

int64_t Scheduler::add_worker(WorkerInfo info) {
  if (leases_.workers().size() >= kMaxWorkers) throw Overload(kMaxWorkers, "workers");
  environment_.db.put_device(info.device);
  environment_.db.commit();
  jobs_.queue_confirmations(device_name(info.device));
  Worker& worker = leases_.add(std::move(info), environment_.now_s());
  worker.checks = WorkerChecks(environment_.settings.check_period_s);
  spdlog::info("worker {} joined with {}", worker.info.label, worker.device);
  return worker.id;
}

void Scheduler::check_in(int64_t worker_id, std::span<const int64_t> held, bool draining) {
  Worker& worker = leases_.hear_from(worker_id, environment_.now_s());
  worker.draining = draining;
  for (Lease& lost : Leases::reconcile(worker, held)) hand_back(std::move(lost), worker);
}

Grant Scheduler::lease(int64_t worker_id) {
  Worker& worker = leases_.hear_from(worker_id, environment_.now_s());
  Grant grant{.withdrawn = std::exchange(worker.withdrawn, {})};
  if (worker.draining) return grant;
  if (std::ranges::none_of(worker.leases,
                           [](const auto& held) { return held.second.job == kCheckJob; })) {
    auto check = worker.checks.take_check(environment_.db, worker.info, environment_.now_s());
    if (check) grant.items.push_back(leases_.grant(worker, {std::move(*check), kCheckJob}).item);
  }
  if (!worker.checks.benched().empty() || worker.checks.is_in_doubt()) return grant;
  rechecks_.grant(leases_, worker, grant);
  const auto fill = [&](WorkKind kind, int slots) {
    for (int held = worker.holding(kind); held < slots && jobs_.grant(kind, worker, grant);
         ++held) {
      environment_.settings.let_queries_pass();
    }
  };
  fill(WorkKind::kFinal, kFinalSlots);
  fill(WorkKind::kSweep, worker.info.sweep_slots);
  fill(WorkKind::kSearch, worker.info.search_slots);
  return grant;
}

std::vector<int64_t> Scheduler::report(int64_t worker_id, std::vector<ItemReport> items) {
  Worker& worker = leases_.hear_from(worker_id, environment_.now_s());
  std::vector<int64_t> completed;
  for (ItemReport& report : items) {
    environment_.settings.let_queries_pass();
    const auto held = worker.leases.find(report.fence);
    if (held == worker.leases.end()) continue;
    if (held->second.job == kCheckJob) {
      const LeaseItem check = std::move(worker.leases.extract(held).mapped().item);
      const auto suspect = worker.checks.judge(check, report, worker.info, environment_.now_s());
      if (suspect) bench(worker, *suspect);
      continue;
    }
    if (held->second.job == kRecheckJob) {
      if (rechecks_.judge(worker, held->second, report)) worker.leases.erase(held);
      continue;
    }
    if (jobs_.task_of(held->second) == nullptr) continue;
    // That an author's source does not compile says nothing of the compiler.
    if (held->second.item.kernels.empty() && worker.checks.doubts(held->second.item.work, report)) {
      hand_back(std::move(worker.leases.extract(held).mapped()), worker);
      continue;
    }
    const std::string flaw = find_flaw(report, held->second.item);
    if (flaw.empty() && record(worker, held->second, report)) {
      completed.push_back(report.fence);
      worker.leases.erase(held);
      continue;
    }
    std::string fault = report.fault.empty() ? flaw : report.fault;
    if (fault.empty() && report.done) fault = "it left out a result";
    if (fault.empty()) continue;
    spdlog::info("worker {} handed work back: {}", worker.info.label, fault);
    worker.last_fault = fault;
    hand_back(std::move(worker.leases.extract(held).mapped()), worker, {fault});
  }
  return completed;
}

/// Returns whether the item is now complete.
bool Scheduler::record(Worker& worker, Lease& lease, ItemReport& report) {
  TaskRun& task = *jobs_.task_of(lease);
  const Work& work = lease.item.work;
  for (TrialReport& trial : report.trials) {
    const bool is_new = lease.received.emplace(trial.index, trial.result).second;
    if (!is_new || work.kind() == WorkKind::kFinal) continue;
    const Outcome outcome = trial.result.outcome;
    task.record_trial(work, std::move(trial), worker);
    ++worker.trials;
    ++tally_.trials.at(static_cast<size_t>(outcome));
  }
  if (work.kind() == WorkKind::kSearch) return !lease.received.empty();
  if (const auto* sweep = std::get_if<SweepWork>(&work.what)) {
    const bool complete = report.done && report.fault.empty();
    if (complete) task.finish_sweep(*sweep, worker);
    return complete;
  }
  const auto& round = std::get<FinalWork>(work.what);
  if (lease.received.size() < round.entries.size()) return false;
  task.record_final(round, lease, worker);
  const double now_s = environment_.now_s();
  const double begun_s = std::max(lease.granted_s, std::exchange(worker.last_final_s, now_s));
  jobs_.clock_of(lease).note_final(now_s - begun_s, round.entries.size());
  return true;
}

void Scheduler::hand_back(Lease lease, const Worker& worker, const Fault& fault) {
  if (!fault.message.empty()) ++tally_.worker_faults;
  if (TaskRun* task = jobs_.task_of(lease))
    task->hand_back(std::move(lease.item.work), worker, fault);
}

void Scheduler::bench(Worker& worker, const ResultIds& suspect) {
  for (auto& [fence, lease] : std::exchange(worker.leases, {})) {
    worker.withdrawn.push_back(fence);
    hand_back(std::move(lease), worker);
  }
  if (suspect.empty()) return;
  environment_.db.discard(suspect);
  jobs_.restart(worker.device);
}

void Scheduler::settle() {
  for (Worker& worker : leases_.remove_departed(environment_.now_s())) {
    spdlog::info("worker {} {}", worker.info.label, worker.draining ? "left" : "fell silent");
    for (auto& [fence, lease] : worker.leases) {
      hand_back(std::move(lease), worker, {"the worker that held it fell silent", true});
    }
  }
  jobs_.settle();
}

void Scheduler::recover(const std::string& reason, bool will_pass) {
  ++tally_.database_errors;
  environment_.db.roll_back();
  jobs_.recover(reason, will_pass);
  rechecks_.reload();
}

std::optional<BackgroundCall> Scheduler::take_background_call() {
  if (environment_.background_calls.empty()) return std::nullopt;
  BackgroundCall call = std::move(environment_.background_calls.front());
  environment_.background_calls.pop_front();
  return call;
}

}  // namespace hone::server
