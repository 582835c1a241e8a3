#include "tuner/budget.h"

#include <algorithm>
#include <utility>

namespace hone::tuner {
namespace {

struct Allowance {
  int64_t each = 0;
  int64_t each_heir = 0;  ///< Enough, at the least, for the fallback and two inherited winners.
  int64_t least = 0;      ///< For a job with no heirs.
  int patience = 0;
};

constexpr Allowance kOnCpu{.each = 6, .each_heir = 3, .least = 16, .patience = 8};
constexpr Allowance kOnGpu{.each = 70, .each_heir = 10, .least = 200, .patience = 30};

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
  const auto [each, each_heir, least, patience] = device.kind == DeviceKind::kCpu ? kOnCpu : kOnGpu;
  const int64_t trials = std::max(each * tasks, least);
  const int64_t saved = heirs > 0 ? trials * heirs * (each - each_heir) / (tasks * each) : 0;
  return {trials - saved, patience};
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
