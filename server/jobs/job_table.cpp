#include "server/jobs/job_table.h"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "common/error.h"
#include "schedule_db/wire.h"
#include "server/jobs/job_kernels.h"

namespace hone::server {
namespace {

/// A job's --timeout below this is not applied to finals, where it would revoke sound records.
constexpr double kLeastFinalTimeoutS = 60;
/// A job that is resumed has its time limit extended by up to this.
constexpr double kSavePeriodS = 5;

StoredJob find_stored_job(const ScheduleReader& db, int64_t id) {
  std::optional<StoredJob> job = db.job(id);
  if (!job) fail(ErrorKind::kNotFound, "there is no job {}; `tunectl jobs` lists them", id);
  return std::move(*job);
}

}  // namespace

JobTable::JobTable(Environment& environment, Leases& leases)
    : environment_(environment), leases_(leases) {
  for (const StoredJob& stored : environment_.db.unfinished_jobs()) adopt(stored);
}

void JobTable::adopt(const StoredJob& stored) {
  if (!stored.resumable) {
    end_stored(stored, JobState::kCancelled, "the command that ran it ended");
    return;
  }
  if (environment_.settings.is_private) return;
  try {
    JobPlan plan = restore_plan_with_kernels(stored, environment_.db);
    jobs_[stored.id] = std::make_unique<Job>(environment_, stored.id, std::move(plan));
    spdlog::info("resuming job {}", stored.id);
  } catch (const Error& error) {
    end_stored(stored, JobState::kFailed, fmt::format("it cannot be resumed: {}", error.what()));
  }
}

void JobTable::end_stored(const StoredJob& stored, JobState state, const std::string& reason) {
  v1::JobStatus status = to_proto(stored);
  status.set_message(reason);
  environment_.db.update_job(
      {.id = stored.id, .state = state, .status = status.SerializeAsString()});
}

void JobTable::save(const Job& job) {
  environment_.db.update_job(
      {.id = job.id(), .state = job.state(), .status = status_of(job).SerializeAsString()});
}

int64_t JobTable::start(JobPlan plan) {
  const bool resumable = !environment_.settings.is_private && !plan.options.confirms_only;
  const int64_t id = environment_.db.add_job({.resumable = resumable, .spec = plan.spec});
  for (const authored::SharedKernel& kernel : plan.kernels) {
    // A private server's only user is its owner.
    environment_.db.put_kernel(*kernel, environment_.settings.is_private);
    environment_.db.add_job_kernel(id, *kernel);
  }
  auto job = std::make_unique<Job>(environment_, id, std::move(plan));
  save(*job);
  environment_.db.commit();
  saved_states_[id] = job->state();
  jobs_[id] = std::move(job);
  return id;
}

/// Such a job is not resumed: what is left is worked out again.
void JobTable::queue_confirmations(const std::string& device) {
  if (environment_.settings.is_private || confirmed_devices_.contains(device)) return;
  const auto confirms = [&](const auto& job) {
    return job.second->plan().options.confirms_only && job.second->plan().device == device;
  };
  if (std::ranges::any_of(jobs_, confirms)) return;
  std::vector<JobPlan> plans = plan_confirmations(environment_.db, device);
  if (plans.empty()) confirmed_devices_.insert(device);
  for (JobPlan& plan : plans) start(std::move(plan));
}

void JobTable::cancel(int64_t job) {
  if (const auto active = jobs_.find(job); active != jobs_.end()) {
    active->second->end(JobState::kCancelled, "it was cancelled");
    return;
  }
  const StoredJob stored = find_stored_job(environment_.db, job);
  if (!has_ended(stored.state)) end_stored(stored, JobState::kCancelled, "it was cancelled");
}

v1::JobStatus JobTable::status(int64_t job) const {
  if (const auto active = jobs_.find(job); active != jobs_.end()) return status_of(*active->second);
  return to_proto(find_stored_job(environment_.db, job));
}

JobState JobTable::state(int64_t job) const {
  const auto active = jobs_.find(job);
  return active != jobs_.end() ? active->second->state()
                               : find_stored_job(environment_.db, job).state;
}

int JobTable::count(JobState state) const {
  return static_cast<int>(
      std::ranges::count_if(jobs_, [&](const auto& job) { return job.second->state() == state; }));
}

/// The job that holds least goes first; among equals, the one that has waited longest.
bool JobTable::grant(WorkKind kind, Worker& worker, Grant& grant) {
  std::vector<Job*> jobs;
  for (const auto& [id, job] : jobs_) {
    if (job->state() == JobState::kRunning && job->device() == worker.device &&
        worker.takes(!job->plan().kernels.empty())) {
      jobs.push_back(job.get());
    }
  }
  std::ranges::stable_sort(jobs, {},
                           [](const Job* job) { return std::pair(job->held, job->last_fence); });
  for (Job* job : jobs) {
    std::optional<Assignment> assignment = job->take(kind, worker);
    if (!assignment) continue;
    TimingOptions timing = job->plan().options.timing;
    if (kind == WorkKind::kFinal && timing.timeout_s < kLeastFinalTimeoutS) timing.timeout_s = 0;
    LeaseItem item{.workload = job->task(assignment->task).plan().workload,
                   .timing = timing,
                   .work = std::move(assignment->work)};
    for (const authored::SharedKernel& kernel : job->plan().kernels)
      item.kernels.push_back(kernel->definition_hash());
    grant.items.push_back(
        leases_.grant(worker, {std::move(item), job->id(), assignment->task, environment_.now_s()})
            .item);
    ++job->held;
    job->last_fence = grant.items.back().fence;
    return true;
  }
  return false;
}

TaskRun* JobTable::task_of(const Lease& lease) {
  const auto job = jobs_.find(lease.job);
  if (job == jobs_.end()) return nullptr;
  TaskRun& task = job->second->task(lease.task);
  return task.wants(lease.item.work) ? &task : nullptr;
}

/// Also counts what each job holds.
void JobTable::withdraw_unwanted() {
  for (const auto& [id, job] : jobs_) job->held = 0;
  for (auto& [id, worker] : leases_.workers()) {
    for (auto next = worker.leases.begin(); next != worker.leases.end();) {
      if (next->second.job == kCheckJob || next->second.job == kRecheckJob) {
        ++next;
      } else if (task_of(next->second) != nullptr) {
        ++jobs_.at(next->second.job)->held;
        ++next;
      } else {
        worker.withdrawn.push_back(next->first);
        next = worker.leases.erase(next);
      }
    }
  }
}

void JobTable::settle() {
  const bool save_is_due = environment_.now_s() >= next_save_s_;
  if (save_is_due) next_save_s_ = environment_.now_s() + kSavePeriodS;
  for (const auto& [id, job] : jobs_) {
    job->advance(leases_);
    if (save_is_due && job->state() == JobState::kRunning && job->held > 0) save(*job);
    const auto [saved, is_new] = saved_states_.emplace(id, job->state());
    if (!is_new && saved->second == job->state()) continue;
    save(*job);
    saved->second = job->state();
    spdlog::info("job {} is {}", id, to_text(job->state()));
  }
  withdraw_unwanted();
  environment_.db.commit();
  std::erase_if(jobs_, [](const auto& entry) { return has_ended(entry.second->state()); });
  std::erase_if(saved_states_, [](const auto& entry) { return has_ended(entry.second); });
}

void JobTable::restart(const std::string& device) {
  std::vector<int64_t> restarted;
  for (const auto& [id, job] : jobs_) {
    if (job->state() != JobState::kRunning || job->device() != device) continue;
    save(*job);
    restarted.push_back(id);
  }
  for (const int64_t id : restarted) jobs_.erase(id);
  withdraw_unwanted();
  for (const int64_t id : restarted) adopt(environment_.db.job(id).value());
  confirmed_devices_.erase(device);
  queue_confirmations(device);
}

void JobTable::recover(const std::string& reason, bool will_pass) {
  saved_states_.clear();
  const bool resumes = will_pass && !environment_.settings.is_private;
  if (resumes) jobs_.clear();
  // They stay in memory, where watchers can see why, until their failure can be stored.
  for (const auto& [id, job] : jobs_) {
    if (job->state() != JobState::kQueued || environment_.db.has_lost_file())
      job->lose_results(reason);
  }
  withdraw_unwanted();
  if (resumes) {
    for (const StoredJob& stored : environment_.db.unfinished_jobs()) adopt(stored);
    for (const Device& device : leases_.devices()) queue_confirmations(device_name(device));
  }
}

void JobTable::shut_down() {
  for (const auto& [id, job] : jobs_) {
    if (environment_.settings.is_private) job->end(JobState::kCancelled, "it was interrupted");
    save(*job);
  }
}

}  // namespace hone::server
