// The `xgb` strategy for a family that has no estimate. After a few draws at random, a Gaussian
// process learns from this task's trials alone which features matter, and the config with the most
// expected improvement is tried next.
#pragma once

#include "tuner/gaussian_process.h"
#include "tuner/knob_features.h"
#include "tuner/strategy.h"

namespace hone::tuner {

class KnobStrategy : public Strategy {
 public:
  /// It proposes only configs of that family, and must be asked only while it has one left.
  KnobStrategy(const SearchSpace& space, int family, uint64_t seed)
      : space_(space), family_(family), rng_(seed) {}

  Point propose(const TrialLog& log) override;

 private:
  std::vector<Point> untried_sample(const TrialLog& log, size_t count);
  /// `finished` has the fastest first.
  void refit(const TrialLog& log, std::vector<Point> finished);
  std::optional<Point> most_promising(const TrialLog& log, std::span<const Point> among) const;

  const SearchSpace& space_;
  int family_;
  Rng rng_;
  Relevance relevance_;
  std::unique_ptr<GaussianProcess> process_;
  size_t next_fit_ = 0;  ///< In finished trials.
  size_t seen_ = 0;      ///< Of the log's started points.
  size_t proposals_ = 0;
  std::vector<Point> surrounded_;  ///< The leaders whose variants are tracked.
};

}  // namespace hone::tuner
