#pragma once

#include <deque>
#include <map>

#include "worker/pools/child_slot.h"
#include "worker/pools/submission.h"

namespace hone {

inline bool needs_compiling(const Recipe& recipe) {
  return recipe.binary.empty() && !recipe.source.empty();
}

/// Compiles in child processes, which start when first needed. A source that is being compiled, or
/// was a moment ago, is not compiled again.
class CompilePool {
 public:
  using Then = std::function<void(Measurement)>;

  CompilePool(const std::string& program, const Setup& setup, size_t processes, double timeout_s,
              SharedCounters& counters);
  ~CompilePool() { close(); }

  /// Calls `prepare` on a thread of the pool. Unless its result has failed or needs no binary,
  /// compiles its recipe. Calls `then` with the binary or a compile_error.
  void compile(SubmissionPtr submission, Urgency urgency, std::function<Measurement()> prepare,
               Then then);
  /// Every submission must have ended.
  void close();

 private:
  struct Waiter {
    SubmissionPtr submission;
    Measurement measurement;
    Then then;
  };

  void supply(Waiter waiter, ChildSlot& slot);
  std::vector<Waiter> take_waiters(const std::string& key, const Compilation* to_remember);
  CachedCompilation compile_in_child(const Recipe& recipe, ChildSlot& slot) const;
  static void resume(Waiter& waiter, const Compilation& compilation);

  const std::chrono::duration<double> timeout_;
  SharedCounters& counters_;
  std::deque<ChildSlot> slots_;
  std::mutex mutex_;
  std::map<std::string, std::vector<Waiter>> under_way_;
  std::deque<std::pair<std::string, Compilation>> recent_;
  TaskPool threads_;
};

}  // namespace hone
