#include "tuner/budget.h"

#include <algorithm>
#include <utility>

namespace hone::tuner {
namespace {

struct Allowance {
  int64_t each = 0;
  int64_t each_warm_started = 0;  ///< Enough for the fallback and two transferred winners.
  int64_t each_further_range = 0;
  int64_t least = 0;  ///< For a job with no warm starts.
  int patience = 0;
};

constexpr Allowance kOnCpu{
    .each = 6, .each_warm_started = 3, .each_further_range = 3, .least = 16, .patience = 8};
constexpr Allowance kOnGpu{
    .each = 15, .each_warm_started = 6, .each_further_range = 7, .least = 200, .patience = 30};

/// Compared in order; higher goes first.
std::pair<int, double> urgency(const ActiveTask& task, Sharing sharing) {
  const TaskSearch& search = *task.search;
  const std::vector<Point>& started = search.log().started();
  if (started.empty() || search.has_initial_points_left())
    return {1, -static_cast<double>(started.size())};
  if (sharing == Sharing::kEvenly) return {0, -static_cast<double>(started.size())};
  const double latency_us =
      search.log().best_us().value_or(search.space().estimate(started.front()).latency_us);
  return {0, static_cast<double>(task.calls) * latency_us * search.expected_gain()};
}

}  // namespace

DefaultBudget default_budget(const Device& device, int64_t tasks, int64_t warm_started,
                             int64_t further_ranges) {
  const auto [each, each_warm_started, each_further_range, least, patience] =
      device.kind == DeviceKind::kCpu ? kOnCpu : kOnGpu;
  const int64_t trials =
      std::max(each * (tasks - further_ranges) + each_further_range * further_ranges, least);
  const int64_t saved =
      warm_started > 0 ? trials * warm_started * (each - each_warm_started) / (tasks * each) : 0;
  return {trials - saved, patience};
}

std::optional<size_t> choose_task(std::span<const ActiveTask> tasks, Sharing sharing) {
  std::optional<size_t> chosen;
  std::pair<int, double> highest;
  for (size_t i = 0; i < tasks.size(); ++i) {
    if (!tasks[i].search->can_propose()) continue;
    const std::pair<int, double> rank = urgency(tasks[i], sharing);
    if (!chosen || rank > highest) {
      chosen = i;
      highest = rank;
    }
  }
  return chosen;
}

std::optional<size_t> least_promising(std::span<const ActiveTask> tasks) {
  std::optional<size_t> chosen;
  for (size_t i = 0; i < tasks.size(); ++i) {
    const TaskSearch& search = *tasks[i].search;
    if (!search.log().best_us() || search.log().pending() > 0 || search.has_initial_points_left())
      continue;
    if (!chosen || urgency(tasks[i], Sharing::kByGain) < urgency(tasks[*chosen], Sharing::kByGain))
      chosen = i;
  }
  return chosen;
}

}  // namespace hone::tuner
