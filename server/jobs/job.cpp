#include "server/jobs/job.h"

#include <algorithm>
#include <set>

#include "common/error.h"
#include "common/text.h"
#include "schedule_db/device_choice.h"
#include "workload/wire.h"

namespace hone::server {

namespace {

std::string waiting_message(const std::string& device, bool has_kernels) {
  return fmt::format("waiting for a worker{}{}{}", device.empty() ? "" : " with device ", device,
                     has_kernels ? " that was started with --allow-authored-kernels" : "");
}

void mark_lesser_ranges(std::vector<PlannedTask>& tasks) {
  std::set<std::string_view> in_later_ranges;
  for (auto task = tasks.rbegin(); task != tasks.rend(); ++task) {
    if (task->is_fusion || !task->workload.is_ranged() || task->nodes.empty()) continue;
    const size_t known = in_later_ranges.size();
    in_later_ranges.insert(task->nodes.begin(), task->nodes.end());
    task->is_lesser_range = in_later_ranges.size() == known;
  }
}

}  // namespace

Job::Job(Environment& environment, int64_t id, JobPlan plan)
    : context_{id, plan.options},
      plan_(std::move(plan)),
      clock_(environment.settings.now_s, plan_.options.time_s, plan_.spent_s),
      trainer_(std::make_shared<Trainer>(environment, context_, group_)) {
  context_.catalogue = authored::with_kernels(environment.settings.catalogue, plan_.kernels);
  mark_lesser_ranges(plan_.tasks);
  for (PlannedTask& task : std::exchange(plan_.tasks, {})) {
    tasks_.emplace_back(environment, context_, std::move(task));
  }
}

bool Job::begin(const Leases& leases) {
  std::optional<Device> device;
  try {
    device = choose_device(leases.devices(context_.has_kernels()), plan_.device);
  } catch (const Error& error) {
    end(JobState::kFailed, error.what());
    return false;
  }
  if (!device) {
    message_ = waiting_message(plan_.device, context_.has_kernels());
    return false;
  }
  // A launch costs a CPU nothing.
  while (device->kind == DeviceKind::kCpu && !tasks_.empty() && tasks_.back().plan().is_fusion) {
    tasks_.pop_back();
  }
  context_.device = *device;
  device_name_ = device_name(*device);
  state_ = JobState::kRunning;
  clock_.start();
  if (group_.move_on(tasks_)) trainer_->begin_group();
  return true;
}

void Job::advance(const Leases& leases) {
  if (has_ended(state_) || (state_ == JobState::kQueued && !begin(leases))) return;
  context_.fleet = leases.fleet(device_name_, context_.has_kernels());
  const bool has_workers = !context_.fleet.labels.empty();
  message_ = has_workers ? "" : waiting_message(device_name_, context_.has_kernels());
  if (!has_workers && !context_.fleet.benched.empty()) message_ += "; " + context_.fleet.benched;
  if (clock_.is_overtime()) return end(JobState::kDone, "the time limit was reached");
  for (TaskRun* task : group_.advance()) trainer_->prepare(*task);
  if (!tasks_.empty() && !group_.is_preparing()) {
    const double by_tasks = group_.tasks_done() / static_cast<double>(tasks_.size());
    progress_ = std::min(std::max({progress_, by_tasks, clock_.share_spent()}), 0.99);
  }
  if (!group_.has_ended()) {
    trainer_->train_if_due();
  } else if (group_.move_on(tasks_)) {
    trainer_->begin_group();
  } else {
    end(JobState::kDone, "");
  }
}

void Job::end(JobState state, const std::string& reason) {
  if (has_ended(state_)) return;
  clock_.stop();
  const bool ran_its_course = state == JobState::kDone;
  for (TaskRun& task : tasks_) task.cut_off(reason, !ran_its_course);
  state_ = state;
  message_ = ran_its_course ? "" : reason;
  trainer_.reset();
  if (context_.has_kernels()) add_notices_for_author();
  if (!ran_its_course) return;
  progress_ = 1;
  const auto has_failed = [](const TaskRun& task) {
    return task.progress().state == JobState::kFailed && !task.plan().is_fusion;
  };
  const auto first = std::ranges::find_if(tasks_, has_failed);
  if (first == tasks_.end()) return;
  state_ = JobState::kFailed;
  message_ = fmt::format(
      "{} of {} tasks failed; the first, {}: {}", std::ranges::count_if(tasks_, has_failed),
      std::ranges::count_if(tasks_, [](const TaskRun& task) { return !task.plan().is_fusion; }),
      to_text(first->plan().workload), first->progress().message);
}

void Job::add_notices_for_author() {
  std::string failure;
  for (const TaskRun& task : tasks_) {
    const TaskProgress& progress = task.progress();
    if (!progress.withheld.empty()) plan_.notices.push_back(progress.withheld);
    if (progress.state == JobState::kDone && !progress.last_failure.empty())
      failure = progress.last_failure;
  }
  if (failure.empty()) return;
  plan_.notices.push_back(clean_text(
      fmt::format("some configs failed, as `tunectl trials --job {}` lists; the last was {}", id(),
                  failure),
      kMaxMessageBytes));
}

void Job::lose_results(const std::string& reason) {
  end(JobState::kFailed, reason);
  state_ = JobState::kFailed;
  message_ = reason;
  lost_results_ = true;
}

}  // namespace hone::server
