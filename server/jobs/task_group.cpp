#include "server/jobs/task_group.h"

#include <algorithm>

namespace hone::server {
namespace {

constexpr size_t kGroupTasks = 128;
/// Enough for a worker never to wait for its next final.
constexpr size_t kClosingForEachWorker = 2;

}  // namespace

bool TaskGroup::move_on(std::deque<TaskRun>& all) {
  first_ += std::exchange(tasks_, {}).size();
  const size_t left = all.size() - first_;
  if (left == 0) return false;
  for (size_t i = 0; i < std::min(left, kGroupTasks); ++i) tasks_.push_back(&all[first_ + i]);
  counts_ = {};
  clock_.begin_group(tasks_.size(), left, all.size());
  return true;
}

std::vector<TaskRun*> TaskGroup::advance() {
  if (is_search_time_spent()) close_for_time();
  if (job_.has_default_budget() && !is_preparing()) close_a_range();
  std::vector<TaskRun*> to_prepare;
  for (TaskRun* task : tasks_) {
    if (task->progress().state == JobState::kQueued && !job_.fleet.labels.empty() && task->open()) {
      counts_.proposals += task->progress().new_trials;  // From before the job was resumed.
    }
    if (task->asks_to_be_prepared()) {
      if (!task->plan().is_fusion) {  // A fusion shares the trials of the layers that it replaces.
        ++counts_.searches;
        if (is_further_range(*task)) ++counts_.further_ranges;
      }
      to_prepare.push_back(task);
    }
    if (is_budget_spent()) task->search().note_budget_spent();
    task->advance();
  }
  return to_prepare;
}

std::optional<Assignment> TaskGroup::take(WorkKind kind, const Worker& worker) {
  for (size_t i = 0; kind == WorkKind::kSweep && i < tasks_.size(); ++i) {
    if (std::optional<Work> first_picks = tasks_[i]->take(kind, worker, true))
      return {{first_ + i, std::move(*first_picks)}};
  }
  const bool first_answers_only = kind == WorkKind::kSweep && is_search_time_spent();
  for (size_t i = 0; i < tasks_.size(); ++i) {
    if (first_answers_only && tasks_[i]->has_candidate()) continue;
    if (std::optional<Work> work = tasks_[i]->take(kind, worker))
      return {{first_ + i, std::move(*work)}};
  }
  return kind == WorkKind::kSearch ? propose() : std::nullopt;
}

std::optional<Assignment> TaskGroup::propose() {
  // Until every task is ready, the first few would take all the slots for their blind guesses.
  const bool initial_only = is_preparing();
  const bool first_answers_only =
      is_budget_spent() || is_search_time_spent() ||
      (clock_.is_vendor_due() && std::ranges::any_of(tasks_, &TaskRun::awaits_vendor));
  std::vector<tuner::ActiveTask> active;
  std::vector<size_t> indices;
  for (size_t i = 0; i < tasks_.size(); ++i) {
    const tuner::TaskSearch* search = tasks_[i]->search().running();
    if (search == nullptr || (initial_only && !search->has_initial_points_left())) continue;
    if (first_answers_only && (search->log().best_us() || search->log().pending() > 0)) continue;
    active.push_back({search, tasks_[i]->plan().calls});
    indices.push_back(i);
  }
  const bool competes = job_.has_default_budget() || job_.options.time_s > 0;
  const std::optional<size_t> chosen =
      tuner::choose_task(active, competes ? tuner::Sharing::kByGain : tuner::Sharing::kEvenly);
  if (!chosen) return std::nullopt;
  ++counts_.proposals;
  return {{first_ + indices[*chosen], tasks_[indices[*chosen]]->search().propose()}};
}

/// A range's final keeps the device as busy as its search keeps the compilers. So they close evenly
/// over the second half of the budget, each time the one with the least to gain.
void TaskGroup::close_a_range() {
  int64_t ranges = 0;
  std::vector<tuner::ActiveTask> active;
  std::vector<TaskRun*> open;
  for (TaskRun* task : tasks_) {
    if (!task->plan().workload.is_ranged()) continue;
    ++ranges;
    if (task->search().running() == nullptr) continue;
    active.push_back({task->search().running(), task->plan().calls});
    open.push_back(task);
  }
  if ((std::ssize(open) - 1) * budget() < 2 * ranges * (budget() - proposals())) return;
  if (const auto least = tuner::least_promising(active)) open[*least]->search().note_budget_spent();
}

bool TaskGroup::is_preparing() const { return std::ranges::any_of(tasks_, &TaskRun::is_preparing); }

bool TaskGroup::is_further_range(const TaskRun& task) const {
  const PlannedTask& own = task.plan();
  if (!own.workload.is_ranged() || own.nodes.empty()) return false;
  const auto has_its_node = [&](const TaskRun* other) {
    return std::ranges::count(other->plan().nodes, own.nodes.front()) != 0;
  };
  return *std::ranges::find_if(tasks_, has_its_node) != &task;
}

int64_t TaskGroup::budget() const {
  return job_.effort() * tuner::default_budget(job_.device, counts_.searches, counts_.warm_started,
                                               counts_.further_ranges)
                             .trials;
}

size_t TaskGroup::ended() const {
  return std::ranges::count_if(
      tasks_, [](const TaskRun* task) { return hone::has_ended(task->progress().state); });
}

double TaskGroup::tasks_done() const {
  double done = 0;
  double left = 0;
  for (TaskRun* task : tasks_) {
    done += static_cast<double>(task->progress().new_trials);
    if (const tuner::TaskSearch* search = task->search().running()) left += search->trials_left();
  }
  if (job_.has_default_budget()) left = std::clamp(static_cast<double>(budget()) - done, 0.0, left);
  const double searched = done / std::max(done + left, 1.0);
  return static_cast<double>(first_) + 0.9 * searched * static_cast<double>(tasks_.size()) +
         0.1 * static_cast<double>(ended());
}

double TaskGroup::closing_finals_s() const {
  size_t entries = 0;
  for (const TaskRun* task : tasks_) entries += task->is_running() ? task->closing_entries() : 0;
  return clock_.finals_s(entries, job_.fleet.labels.size());
}

/// Closes tasks a few at a time, the smallest first unless some may miss their finals. If finals
/// are quicker than expected, the others search on.
void TaskGroup::close_for_time() {
  const bool is_last_call = clock_.is_only_time_for(0);
  size_t closing = 0;
  std::vector<TaskRun*> waiting;
  for (TaskRun* task : tasks_) {
    if (is_last_call) task->note_time_spent();
    if (!task->is_running() || task->closing_entries() == 0) continue;
    if (task->is_out_of_time()) {
      ++closing;
    } else {
      waiting.push_back(task);
    }
  }
  const bool all_fit = clock_.has_time_for(closing_finals_s());
  std::ranges::stable_sort(waiting, {}, [&](const TaskRun* task) {
    const double share_us = static_cast<double>(task->plan().calls) * task->progress().leader_us;
    return std::pair(task->awaits_vendor(), all_fit ? share_us : -share_us);
  });
  for (TaskRun* task : waiting) {
    if (closing++ >= kClosingForEachWorker * job_.fleet.labels.size()) break;
    task->note_time_spent();
  }
}

}  // namespace hone::server
