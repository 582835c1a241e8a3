// The `xgb` strategy. The cost model ranks every config; a Gaussian process corrects it with each
// result of this task; and the config with the most expected improvement is tried next. Candidates
// are the model's top k and a pool that evolves by mutating the leaders.
#pragma once

#include <memory>

#include "tuner/gaussian_process.h"
#include "tuner/strategy.h"

namespace hone::tuner {

class GuidedStrategy : public Strategy {
 public:
  /// Until it gets predictions, it takes the templates' analytic estimates.
  GuidedStrategy(const SearchSpace& space, uint64_t seed);

  Point propose(const TrialLog& log) override;
  void use_predictions(std::span<const float> log_latencies) override;

 private:
  /// It leaves the families that have no estimate to others.
  std::vector<Point> leaders(const TrialLog& log, int count) const;
  void restart(const TrialLog& log);
  void track_top_k(const TrialLog& log);
  void catch_up(const TrialLog& log);
  std::vector<std::optional<float>> prediction_errors(const TrialLog& log) const;
  std::optional<Point> most_promising(const TrialLog& log, std::span<const Point> among) const;

  const SearchSpace& space_;
  Rng rng_;
  std::vector<float> predicted_;  ///< Flattened log times above the least.
  std::unique_ptr<GaussianProcess> process_;
  size_t seen_ = 0;  ///< Of the log's started points.
  bool has_new_predictions_ = true;
};

}  // namespace hone::tuner
