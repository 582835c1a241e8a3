#include "tuner/guided_strategy.h"
#include "tuner/estimate_covariance.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace hone::tuner {
namespace {

constexpr int kTopK = 800;
constexpr int kTopKOfEachFamily = 100;
constexpr int kMutatedLeaders = 3;
/// A proposal costs time in proportion to the observed points, so only the fastest are kept.
constexpr size_t kMostObserved = 320;
constexpr int kObservedAfterRestart = 160;
/// One proposal in so many changes one knob of a leader, whatever the model thinks of the rest.
constexpr size_t kMutationPeriod = 3;
/// A failure counts as this much slower than the best, in log time.
constexpr float kFailedLogRatio = 1.5F;
/// Added to predictions, so that seeds explore different ones among near equals.
constexpr float kJitter = 0.01F;

/// How slow a slow config is matters little, and would swamp the differences among fast ones.
float flatten(float log_ratio) { return std::log1p(log_ratio); }

}  // namespace

GuidedStrategy::GuidedStrategy(const SearchSpace& space, uint64_t seed)
    : space_(space), rng_(seed) {
  std::vector<float> analytic(space.size());
  for (Point point = 0; point < space.size(); ++point) {
    analytic[point] = static_cast<float>(std::log(space.estimate(point).latency_us));
  }
  GuidedStrategy::use_predictions(analytic);
}

void GuidedStrategy::use_predictions(std::span<const float> log_latencies) {
  if (log_latencies.empty()) return;
  const float least = std::ranges::min(log_latencies);
  predicted_.clear();
  for (const float log_latency : log_latencies) {
    const float jitter = kJitter * static_cast<float>(rng_.below(1000)) / 1000;
    predicted_.push_back(flatten(log_latency - least) + jitter);
  }
  has_new_predictions_ = true;
}

std::vector<Point> GuidedStrategy::leaders(const TrialLog& log, int count) const {
  return log.leaders(count, [&](Point point) { return space_.has_estimate(point); });
}

void GuidedStrategy::restart(const TrialLog& log) {
  process_ = std::make_unique<GaussianProcess>(std::make_unique<EstimateCovariance>(space_));
  has_new_predictions_ = true;
  if (log.started().size() < kMostObserved) return;
  for (const Point leader : leaders(log, kObservedAfterRestart)) process_->observe(leader);
  seen_ = log.started().size();
}

void GuidedStrategy::track_top_k(const TrialLog& log) {
  std::vector<Point> ranking(space_.size());
  std::iota(ranking.begin(), ranking.end(), 0);
  std::erase_if(ranking,
                [&](Point point) { return log.is_started(point) || !space_.has_estimate(point); });
  std::ranges::stable_sort(ranking, {}, [&](Point point) { return predicted_[point]; });
  std::vector<int> taken(space_.families().size());
  for (int rank = 0; rank < std::ssize(ranking); ++rank) {
    const int in_family = taken[space_.family_of(ranking[rank])]++;
    if (rank < kTopK || in_family < kTopKOfEachFamily) process_->track(ranking[rank]);
  }
}

void GuidedStrategy::catch_up(const TrialLog& log) {
  const std::vector<Point>& started = log.started();
  if (!process_ || process_->observed().size() + started.size() - seen_ > kMostObserved) {
    restart(log);
  }
  if (std::exchange(has_new_predictions_, false)) track_top_k(log);
  for (; seen_ < started.size(); ++seen_) {
    if (space_.has_estimate(started[seen_])) process_->observe(started[seen_]);
  }
}

std::vector<std::optional<float>> GuidedStrategy::prediction_errors(const TrialLog& log) const {
  const std::vector<Point> best = leaders(log, 1);
  const double best_us = best.empty() ? 0 : log.latency_us(best.front()).value_or(0);
  std::vector<std::optional<float>> errors;
  for (const Point point : process_->observed()) {
    std::optional<float>& error = errors.emplace_back();
    if (!log.is_finished(point)) continue;
    const Latency latency_us = log.latency_us(point);
    const float log_ratio =
        latency_us ? static_cast<float>(std::log(*latency_us / best_us)) : kFailedLogRatio;
    error = flatten(log_ratio) - predicted_[point];
  }
  return errors;
}

/// Among all tracked points if `among` is empty.
std::optional<Point> GuidedStrategy::most_promising(const TrialLog& log,
                                                    std::span<const Point> among) const {
  const GaussianProcess::Posterior posterior = process_->posterior(prediction_errors(log));
  std::optional<Point> chosen;
  std::pair<float, float> highest;
  float chosen_deviation = 0;
  for (size_t i = 0; i < process_->tracked().size(); ++i) {
    const Point point = process_->tracked()[i];
    if (log.is_started(point)) continue;
    if (!among.empty() && !std::ranges::binary_search(among, point)) continue;
    const float mean = predicted_[point] + posterior.mean[i];
    // The improvement falls with the mean and rises with the deviation, and is slow to work out.
    if (chosen && mean >= -highest.second && posterior.deviation[i] <= chosen_deviation) continue;
    // Far from the best, improvements all round to zero and the mean decides.
    const std::pair score{expected_improvement(mean, posterior.deviation[i]), -mean};
    if (!chosen || score > highest) {
      chosen = point;
      highest = score;
      chosen_deviation = posterior.deviation[i];
    }
  }
  return chosen;
}

Point GuidedStrategy::propose(const TrialLog& log) {
  catch_up(log);
  std::vector<Point> mutants;
  for (const Point leader : leaders(log, kMutatedLeaders)) {
    for (const Point mutant : space_.neighbours(leader)) {
      if (!log.is_started(mutant)) mutants.push_back(mutant);
    }
  }
  for (const Point mutant : mutants) process_->track(mutant);
  if (seen_ % kMutationPeriod != 0) mutants.clear();
  std::ranges::sort(mutants);
  if (const std::optional<Point> point = most_promising(log, mutants)) return *point;
  track_top_k(log);  // All that were tracked have been tried.
  return most_promising(log, {}).value();
}

}  // namespace hone::tuner
