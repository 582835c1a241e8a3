// One budget of trials for a whole model, and which task gets the next.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "tuner/task_search.h"

namespace hone::tuner {

/// What a job spends when the user sets no limit. A CPU's trials are far slower than a GPU's.
struct DefaultBudget {
  int64_t trials = 0;  ///< For all tasks together.
  int patience = 0;
};

/// `warm_started` of the tasks have a trusted warm start, and need far less. `further_ranges` are
/// of layers that an earlier task has at other sizes, so that one model learns from both.
DefaultBudget default_budget(const Device& device, int64_t tasks, int64_t warm_started,
                             int64_t further_ranges = 0);

struct ActiveTask {
  const TaskSearch* search = nullptr;
  int64_t calls = 1;  ///< In one pass of the model.
};

enum class Sharing {
  kByGain,  ///< The tasks compete for one budget.
  kEvenly,  ///< Each has its own, and searches best with the fewest trials pending.
};

/// The index of the task that gets the next trial, if any can take one: first those that have had
/// none, then those with initial trials left, then the one with the most expected gain in model
/// time.
std::optional<size_t> choose_task(std::span<const ActiveTask> tasks,
                                  Sharing sharing = Sharing::kByGain);

/// Of those that have a valid trial, and none left to wait for or to open with, the one with the
/// least expected gain in model time.
std::optional<size_t> least_promising(std::span<const ActiveTask> tasks);

}  // namespace hone::tuner
