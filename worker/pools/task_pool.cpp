#include "worker/pools/task_pool.h"

namespace hone {

TaskPool::TaskPool(size_t threads) {
  for (size_t i = 0; i < threads; ++i) threads_.emplace_back([this, i] { work(i); });
}

void TaskPool::post(Urgency urgency, Task task) {
  const std::scoped_lock lock(mutex_);
  tasks_.emplace(urgency, std::move(task));
  changed_.notify_one();
}

void TaskPool::finish() {
  {
    const std::scoped_lock lock(mutex_);
    finishing_ = true;
  }
  changed_.notify_all();
  threads_.clear();
}

void TaskPool::work(size_t thread) {
  while (true) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return finishing_ || !tasks_.empty(); });
    if (tasks_.empty()) return;
    const Task task = take_next();
    lock.unlock();
    task(thread);
  }
}

/// Needs the lock, and a task.
TaskPool::Task TaskPool::take_next() {
  auto next = tasks_.begin();
  if (next->first != Urgency::kFinal) {
    if (const auto due = tasks_.lower_bound(turn_); due != tasks_.end()) next = due;
    turn_ = next->first == Urgency::kVendor ? Urgency::kSearch : Urgency::kVendor;
  }
  return std::move(tasks_.extract(next).mapped());
}

}  // namespace hone
