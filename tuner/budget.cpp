#include "tuner/budget.h"

#include <algorithm>
#include <utility>

namespace hone::tuner {
namespace {

/// Compared in order; higher goes first.
std::pair<int, double> urgency(const Contender& contender, Sharing sharing) {
  const TaskSearch& search = *contender.search;
  const std::vector<Point>& started = search.log().started();
  if (started.empty() || search.is_opening()) return {1, -static_cast<double>(started.size())};
  if (sharing == Sharing::kEvenly) return {0, -static_cast<double>(started.size())};
  const double latency_us =
      search.log().best_us().value_or(search.space().estimate(started.front()).latency_us);
  return {0, static_cast<double>(contender.calls) * latency_us * search.expected_gain()};
}

}  // namespace

DefaultBudget default_budget(const Device& device, int64_t tasks, int64_t heirs) {
  DefaultBudget budget = device.kind == DeviceKind::kCpu
                             ? DefaultBudget{std::max<int64_t>(6 * tasks, 16), 8}
                             : DefaultBudget{std::max<int64_t>(70 * tasks, 200), 30};
  if (heirs > 0)
    budget.trials -= budget.trials * heirs * (kHeirDivisor - 1) / (tasks * kHeirDivisor);
  return budget;
}

std::optional<size_t> choose_task(std::span<const Contender> contenders, Sharing sharing) {
  std::optional<size_t> chosen;
  std::pair<int, double> highest;
  for (size_t i = 0; i < contenders.size(); ++i) {
    if (!contenders[i].search->can_propose()) continue;
    const std::pair<int, double> rank = urgency(contenders[i], sharing);
    if (!chosen || rank > highest) {
      chosen = i;
      highest = rank;
    }
  }
  return chosen;
}

}  // namespace hone::tuner
