#include "tuner/knob_strategy.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace hone::tuner {
namespace {

constexpr size_t kFirstDraws = 10;
constexpr size_t kPoolSize = 2048;
/// A fit costs the cube of its trials, so past this it takes the fastest and a spread of the rest.
constexpr size_t kMostFitted = 256;
constexpr size_t kSurroundedLeaders = 3;
/// One proposal in so many changes one knob of a leader.
constexpr size_t kLocalPeriod = 3;

class KnobCovariance final : public Covariance {
 public:
  KnobCovariance(KnobFeatures features, Relevance relevance)
      : features_(std::move(features)), relevance_(std::move(relevance)) {}

  void add(Point point) override {
    const FeatureRow row = features_(point);
    for (size_t i = 0; i < row.size(); ++i) places_.push_back(row[i] * relevance_.weights[i]);
  }
  float operator()(size_t a, size_t b) const override {
    const size_t width = relevance_.weights.size();
    float distance = 0;
    for (size_t i = 0; i < width; ++i)
      distance += std::abs(places_[a * width + i] - places_[b * width + i]);
    return std::exp(-distance);
  }
  float noise() const override { return relevance_.noise; }

 private:
  KnobFeatures features_;
  Relevance relevance_;
  std::vector<float> places_;
};

/// Lower is better. Speeds, unlike times, differ most among the fast configs. They are given mean 0
/// and variance 1, and a failure counts as the slowest time.
std::vector<std::optional<float>> scores_of(const TrialLog& log, std::span<const Point> points) {
  double slowest_us = 0, sum = 0, squares = 0, count = 0;
  for (const Point point : points)
    slowest_us = std::max(slowest_us, log.latency_us(point).value_or(0));
  const auto speed = [&](Point point) {
    return slowest_us / log.latency_us(point).value_or(slowest_us);
  };
  for (const Point point : points) {
    if (!log.is_finished(point)) continue;
    sum += speed(point);
    squares += speed(point) * speed(point);
    ++count;
  }
  const double mean = sum / count,
               deviation = std::sqrt(std::max(squares / count - mean * mean, 1e-12));
  std::vector<std::optional<float>> scores;
  for (const Point point : points) {
    scores.emplace_back();
    if (log.is_finished(point))
      scores.back() = static_cast<float>((mean - speed(point)) / deviation);
  }
  return scores;
}

}  // namespace

std::vector<Point> KnobStrategy::untried_sample(const TrialLog& log, size_t count) {
  std::vector<Point> points;
  for (Point point = 0; point < space_.size(); ++point) {
    if (space_.family_of(point) == family_ && !log.is_started(point)) points.push_back(point);
  }
  count = std::min(count, points.size());
  for (size_t i = 0; i < count; ++i)
    std::swap(points[i], points[i + rng_.below(points.size() - i)]);
  points.resize(count);
  return points;
}

void KnobStrategy::refit(const TrialLog& log, std::vector<Point> finished) {
  next_fit_ = finished.size() + std::clamp<size_t>(finished.size() / 6, 3, kMostFitted / 4);
  for (size_t i = kMostFitted / 2; i < kMostFitted && finished.size() > kMostFitted; ++i) {
    std::swap(finished[i], finished[i + rng_.below(finished.size() - i)]);
  }
  finished.resize(std::min(finished.size(), kMostFitted));
  const std::vector<Point> pool = untried_sample(log, kPoolSize);
  KnobFeatures features(space_, log, finished, pool);
  std::vector<FeatureRow> rows;
  std::vector<float> scores;
  for (const Point point : finished) rows.push_back(features(point));
  for (const std::optional<float> score : scores_of(log, finished))
    scores.push_back(score.value_or(0));
  relevance_ = fit_relevance(rows, scores, relevance_);

  process_ = std::make_unique<GaussianProcess>(
      std::make_unique<KnobCovariance>(std::move(features), relevance_));
  for (const Point point : pool) process_->track(point);
  for (const Point point : log.started()) {
    if (space_.family_of(point) == family_ && !log.is_finished(point)) finished.push_back(point);
  }
  for (const Point point : finished) process_->track(point);
  for (const Point point : finished) process_->observe(point);
  seen_ = log.started().size();
  surrounded_.clear();
}

/// Among all tracked points if `among` is empty.
std::optional<Point> KnobStrategy::most_promising(const TrialLog& log,
                                                  std::span<const Point> among) const {
  const std::vector<std::optional<float>> scores = scores_of(log, process_->observed());
  float best = 0;
  for (const std::optional<float> score : scores) best = std::min(best, score.value_or(0));
  const GaussianProcess::Posterior posterior = process_->posterior(scores);
  std::optional<Point> chosen;
  std::pair<float, float> highest;
  for (size_t i = 0; i < process_->tracked().size(); ++i) {
    const Point point = process_->tracked()[i];
    if (log.is_started(point) || (!among.empty() && !std::ranges::binary_search(among, point)))
      continue;
    const std::pair promise{expected_improvement(posterior.mean[i] - best, posterior.deviation[i]),
                            -posterior.mean[i]};
    if (chosen && promise <= highest) continue;
    chosen = point;
    highest = promise;
  }
  return chosen;
}

Point KnobStrategy::propose(const TrialLog& log) {
  std::vector<Point> finished =
      log.leaders(log.finished(), [&](Point point) { return space_.family_of(point) == family_; });
  const size_t valid = finished.size();
  for (const Point point : log.started()) {
    if (space_.family_of(point) == family_ && log.is_finished(point) && !log.latency_us(point))
      finished.push_back(point);
  }
  if (finished.size() < kFirstDraws || valid < 2) return untried_sample(log, 1).at(0);
  if (finished.size() >= next_fit_) refit(log, finished);
  for (; seen_ < log.started().size(); ++seen_) {
    if (space_.family_of(log.started()[seen_]) == family_) process_->observe(log.started()[seen_]);
  }

  ++proposals_;
  std::vector<Point> near;
  for (const Point leader : std::span(finished).first(std::min(valid, kSurroundedLeaders))) {
    if (std::ranges::count(surrounded_, leader) == 0) {
      surrounded_.push_back(leader);
      for (const Levels& variant : space_.variants(leader)) {
        if (const std::optional<Point> point = space_.find(family_, variant))
          process_->track(*point);
      }
    }
    if (proposals_ % kLocalPeriod == 0)
      std::ranges::copy(space_.neighbours(leader), std::back_inserter(near));
  }
  std::ranges::sort(near);
  if (const std::optional<Point> point = most_promising(log, near)) return *point;
  if (const std::optional<Point> point = most_promising(log, {})) return *point;
  return untried_sample(log, 1).at(0);
}

}  // namespace hone::tuner
