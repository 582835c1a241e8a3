#include "worker/pools/compile_pool.h"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "common/error.h"
#include "workload/wire.h"

namespace hone {

CompilePool::CompilePool(const std::string& program, const Setup& setup, size_t processes,
                         double timeout_s, SharedCounters& counters)
    : timeout_(timeout_s), counters_(counters), threads_(processes) {
  for (size_t i = 0; i < processes; ++i) slots_.emplace_back(std::vector{program}, setup, 1);
}

void CompilePool::close() {
  for (ChildSlot& slot : slots_) slot.close();
  threads_.finish();
}

void CompilePool::compile(SubmissionPtr submission, Urgency urgency,
                          std::function<Measurement()> prepare, Then then) {
  threads_.post(urgency, [this, submission = std::move(submission), prepare = std::move(prepare),
                          then = std::move(then)](size_t thread) {
    submission->advance([&] {
      Measurement measurement = prepare();
      if (measurement.result.outcome == Outcome::kOk && needs_compiling(measurement.recipe)) {
        supply({submission, std::move(measurement), then}, slots_[thread]);
      } else {
        then(std::move(measurement));
      }
    });
  });
}

void CompilePool::resume(Waiter& waiter, const Compilation& compilation) {
  Measurement& measurement = waiter.measurement;
  measurement.recipe.binary = compilation.binary;
  if (!compilation.ok) {
    measurement.result.outcome = Outcome::kCompileError;
    measurement.result.message = compilation.log;
  }
  waiter.submission->advance([&] { waiter.then(std::move(measurement)); });
}

void CompilePool::supply(Waiter waiter, ChildSlot& slot) {
  const std::string key = source_key(waiter.measurement.recipe);
  {
    std::unique_lock lock(mutex_);
    const auto known = std::ranges::find(recent_, key, &decltype(recent_)::value_type::first);
    if (known != recent_.end()) {
      const Compilation compilation = known->second;
      lock.unlock();
      counters_.add({.cache_hits = 1});
      resume(waiter, compilation);
      return;
    }
    if (const auto [others, first] = under_way_.try_emplace(key); !first) {
      others->second.push_back(std::move(waiter));
      return;
    }
  }
  const auto start = std::chrono::steady_clock::now();
  CachedCompilation answer;
  try {
    answer = compile_in_child(waiter.measurement.recipe, slot);
  } catch (const std::exception& error) {
    for (Waiter& other : take_waiters(key, nullptr))
      other.submission->end(Ending::kFault, error.what());
    throw;
  }
  const double seconds = answer.hit ? 0 : seconds_since(start);
  waiter.measurement.result.compile_ms = seconds * 1e3;
  spdlog::debug("compiling took {:.1f} ms ({}): {}", seconds * 1e3,
                to_text(waiter.measurement.config), waiter.measurement.recipe.workload);
  std::vector<Waiter> others = take_waiters(key, &answer.compilation);
  counters_.add({.compilations = answer.hit ? 0 : 1,
                 .cache_hits = std::ssize(others) + (answer.hit ? 1 : 0),
                 .compile_s = seconds});
  resume(waiter, answer.compilation);
  for (Waiter& other : others) resume(other, answer.compilation);
}

std::vector<CompilePool::Waiter> CompilePool::take_waiters(const std::string& key,
                                                           const Compilation* to_remember) {
  constexpr size_t kRemembered = 256;
  const std::scoped_lock lock(mutex_);
  if (to_remember != nullptr && to_remember->ok) recent_.emplace_front(key, *to_remember);
  if (recent_.size() > kRemembered) recent_.pop_back();
  return std::move(under_way_.extract(key).mapped());
}

CachedCompilation CompilePool::compile_in_child(const Recipe& recipe, ChildSlot& slot) const {
  int status = 0;
  // The first child may have died of something else.
  for (int attempt = 0; attempt < 2; ++attempt) {
    const std::shared_ptr<Child> child = slot.acquire();
    Channel& channel = child->channels[0];
    channel.send(to_artifact(recipe));
    if (const std::optional<std::string> reply = channel.receive(timeout_)) {
      return std::get<CachedCompilation>(parse_reply(*reply));
    }
    status = slot.retire(child);
    if (channel.timed_out()) {
      return {{.log = fmt::format("compiling outlasted the limit of {:g} s", timeout_.count())}};
    }
  }
  // A compiler that runs out of memory may die of any signal.
  fail(ErrorKind::kUnavailable, "the compiler {}", describe_status(status));
}

}  // namespace hone
