#pragma once

#include <condition_variable>
#include <functional>
#include <map>
#include <mutex>
#include <thread>
#include <vector>

namespace hone {

/// Finals go first, and the other two take turns. Were the vendor's hundreds of engines to go ahead
/// of a search, its compilers would run out of proposals.
enum class Urgency { kFinal, kVendor, kSearch };

/// Threads that run tasks by urgency, then in order of arrival.
class TaskPool {
 public:
  /// Is given the number of its thread, and must not throw.
  using Task = std::function<void(size_t thread)>;

  explicit TaskPool(size_t threads);
  ~TaskPool() { finish(); }

  void post(Urgency urgency, Task task);
  /// Runs what is queued, and what that posts, and ends the threads. Later tasks never run.
  void finish();

 private:
  void work(size_t thread);
  Task take_next();

  std::mutex mutex_;
  std::condition_variable changed_;
  std::multimap<Urgency, Task> tasks_;
  Urgency turn_ = Urgency::kVendor;
  bool finishing_ = false;
  std::vector<std::jthread> threads_;
};

}  // namespace hone
