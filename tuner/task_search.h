// The search of one task: its initial trials, its strategy, and when it stops.
#pragma once

#include <memory>
#include <optional>

#include "tuner/history.h"
#include "tuner/strategy.h"

namespace hone::tuner {

struct SearchOptions {
  StrategyKind strategy = StrategyKind::kXgb;
  uint64_t seed = 0;
  int max_trials = 0;  ///< Restored ones included; 0 for no limit.
  int patience = 0;    ///< Trials with no gain before it stops; 0 for never, even at the roofline.
};

enum class Stop { kPlateau, kRoofline, kExhausted, kTrialLimit, kNothingValid };

std::string_view to_text(Stop stop);

class TaskSearch {
 public:
  TaskSearch(SharedSpace space, const SearchOptions& options, const WarmStart& warm_start = {});

  const SearchSpace& space() const { return *space_; }
  const TrialLog& log() const { return log_; }

  /// False once it has stopped, and while the pending trials may be enough to stop it.
  bool can_propose() const;
  /// Needs can_propose(). The first proposal is the fallback, and none is made twice.
  Point propose();
  /// Takes the point as proposed. False if it has been already.
  bool start(Point point);

  /// The point of a config from anywhere, if it is legal.
  std::optional<Point> admit(std::string_view template_name, const Config& config);
  /// For a proposal, a stored trial, or a finalist that has now failed.
  void record(Point point, Latency latency_us);
  void record(Point point, const TrialResult& result);
  /// Forgets how long there has been no gain.
  void renew_patience() { trials_without_gain_ = 0; }
  void use_predictions(std::span<const float> log_latencies);

  /// Why it is over, once nothing is pending.
  std::optional<Stop> stop() const;
  bool has_initial_points_left() const;
  /// The share of its time that one more trial may be expected to save.
  double expected_gain() const;
  /// If there is no further gain.
  int trials_left() const;

  /// Of the families that the cost model learns from.
  History history() const;

 private:
  void plan_initial_points();
  int patience() const;
  std::optional<Stop> reason_to_stop(int trials, int trials_without_gain) const;

  std::shared_ptr<SearchSpace> grown_;  ///< Its own copy of a space that is sampled.
  SharedSpace space_;
  SearchOptions options_;
  WarmStart warm_start_;
  TrialLog log_;
  std::unique_ptr<Strategy> strategy_;
  std::vector<Point> initial_points_;
  Latency last_gain_us_;
  int trials_without_gain_ = 0;
};

}  // namespace hone::tuner
