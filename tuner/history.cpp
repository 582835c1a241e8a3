#include "tuner/history.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

namespace hone::tuner {
namespace {

constexpr double kFarthestUseful = 5;
constexpr double kFarthestTrusted = 1.5;
/// How many winners the nearest workloads each hand down.
constexpr std::array kWinnersByRank{3, 1, 1};

void sort_by_time(std::vector<Example>& examples) {
  std::ranges::stable_sort(examples, {}, [](const Example& example) {
    return example.latency_us.value_or(std::numeric_limits<double>::infinity());
  });
}

void add_winners(const SearchSpace& space, const History& history, int count,
                 std::vector<Point>& winners) {
  // A few more than are wanted, since some map to one point or to a family that does not apply.
  for (const Example& example : subsample(history.examples, size_t{8} * count)) {
    if (count == 0 || !example.latency_us) return;
    const auto point = space.nearest(example.candidate.family->name(), example.candidate.config);
    if (!point || std::ranges::find(winners, *point) != winners.end()) continue;
    winners.push_back(*point);
    --count;
  }
}

}  // namespace

void merge(std::vector<History>& histories, std::vector<History> more) {
  for (History& added : more) {
    const auto same = std::ranges::find_if(histories, [&](const History& history) {
      return history.workload == added.workload && history.device == added.device;
    });
    if (same == histories.end()) {
      histories.push_back(std::move(added));
    } else {
      same->examples.insert(same->examples.end(), added.examples.begin(), added.examples.end());
    }
  }
}

History under_todays_knobs(const History& history) {
  const auto& [workload, device, examples, converged] = history;
  History today{workload, device, {}, converged};
  for (const auto& [old, latency_us] : examples) {
    if (old.family->why_not_for(workload, device)) continue;
    Config config;
    for (const Knob& knob : old.family->knobs(workload, device)) {
      const auto given = old.config.find(knob.name);
      config[knob.name] = given == old.config.end() ? knob.values.front() : given->second;
    }
    if (why_illegal(*old.family, workload, device, config)) continue;
    today.examples.push_back({{old.family, std::move(config)}, latency_us});
  }
  return today;
}

double distance(const Device& a, const Device& b) {
  if (a.kind != b.kind) return std::numeric_limits<double>::infinity();
  if (a.compute_capability != b.compute_capability) return 3;
  return device_name(a) == device_name(b) ? 0 : 1;
}

WarmStart find_warm_start(const SearchSpace& space, std::span<const History> histories) {
  std::vector<std::pair<double, size_t>> nearest;
  for (size_t i = 0; i < histories.size(); ++i) {
    const double apart = space.workload().op().distance(histories[i].workload.op()) +
                         distance(space.device(), histories[i].device);
    if (apart <= kFarthestUseful) nearest.emplace_back(apart, i);
  }
  std::ranges::sort(nearest);
  WarmStart warm_start;
  for (size_t rank = 0; rank < std::min(nearest.size(), kWinnersByRank.size()); ++rank) {
    const History& history = histories[nearest[rank].second];
    const size_t before = warm_start.winners.size();
    add_winners(space, history, kWinnersByRank[rank], warm_start.winners);
    warm_start.trusted |= history.converged && nearest[rank].first <= kFarthestTrusted &&
                          warm_start.winners.size() > before;
  }
  return warm_start;
}

std::vector<Example> subsample(std::vector<Example> examples, size_t count) {
  sort_by_time(examples);
  if (examples.size() <= count) return examples;
  const size_t fastest = count / 2;
  const size_t rest = examples.size() - fastest;
  for (size_t i = fastest; i < count; ++i) {
    std::swap(examples[i], examples[fastest + (i - fastest + 1) * rest / (count - fastest) - 1]);
  }
  examples.resize(count);
  return examples;
}

}  // namespace hone::tuner
