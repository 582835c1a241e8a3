#include "tuner/task_search.h"

#include <algorithm>
#include <array>
#include <utility>

namespace hone::tuner {
namespace {

/// Less than this share of the time is within the noise, and no gain.
constexpr double kLeastGain = 0.01;
/// A search that has nothing valid gives up after so many failures.
constexpr int kMostFailures = 16;
/// So do those of an author, whose rules may let through much that does not compile or launch.
constexpr int kMostFailuresOfAuthor = 32;
constexpr int kLeadersGrownAround = 3;
constexpr double kNearRoofline = 1.05;
/// A family whose least estimate is further than this from the fallback's gets no initial trial.
constexpr double kCutoffRatio = 1.6;
/// While transferred winners stay this near the best, the search needs only a part of its patience.
constexpr double kWarmStartMargin = 1.03;
constexpr int kWarmStartPatienceDivisor = 4;

/// The least estimate of each family, least first.
std::vector<Point> best_of_each_family(const SearchSpace& space) {
  const auto estimate_us = [&](Point point) { return space.estimate(point).latency_us; };
  std::vector<Point> bests(space.families().size(), -1);
  for (Point point = 0; point < space.size(); ++point) {
    Point& best = bests[space.family_of(point)];
    if (best < 0 || estimate_us(point) < estimate_us(best)) best = point;
  }
  std::erase(bests, -1);
  // With no estimate, the middle of each knob is the likeliest to be sane.
  for (Point& best : bests) {
    if (space.has_estimate(best)) continue;
    const SearchSpace::Family& family = space.families()[space.family_of(best)];
    Config middle;
    for (const Knob& knob : family.knobs) middle[knob.name] = knob.values[knob.values.size() / 2];
    best = space.nearest(family.source->name(), middle).value_or(best);
  }
  std::ranges::stable_sort(bests, {}, estimate_us);
  return bests;
}

/// Only arithmetic is a floor that holds, since operands may stay in the cache. A time below it
/// comes from an algorithm that saves multiplications, and says nothing of what is left to gain.
bool is_near_roofline(const SearchSpace& space, double latency_us) {
  if (space.device().kind == DeviceKind::kCpu) return false;  // It runs above its stated clock.
  const double floor_us = static_cast<double>(space.workload().flops()) * 1e-6 /
                          peak_tflops(space.device(), space.workload().precision());
  return latency_us >= floor_us && latency_us <= kNearRoofline * floor_us;
}

}  // namespace

std::string_view to_text(Stop stop) {
  constexpr std::array<std::string_view, 5> kReasons{
      "no further gain", "near the roofline", "every config was tried",
      "the trial limit was reached", "no trial was valid"};
  return kReasons.at(static_cast<size_t>(stop));
}

TaskSearch::TaskSearch(SharedSpace space, const SearchOptions& options, const WarmStart& warm_start)
    : grown_(space->is_sampled() ? std::make_shared<SearchSpace>(*space) : nullptr),
      space_(grown_ ? grown_ : std::move(space)),
      options_(options),
      warm_start_(warm_start),
      log_(space_->size()),
      strategy_(make_strategy(options.strategy, *space_, options.seed)) {
  if (is_blind(options.strategy)) warm_start_ = {};
  plan_initial_points();
}

void TaskSearch::plan_initial_points() {
  const std::vector<Point> bests = best_of_each_family(*space_);
  if (bests.empty()) return;
  initial_points_ = {bests.front()};
  initial_points_.insert(initial_points_.end(), warm_start_.winners.begin(),
                         warm_start_.winners.end());
  if (is_blind(options_.strategy) || warm_start_.trusted) return;
  const double cutoff_us = kCutoffRatio * space_->estimate(bests.front()).latency_us;
  for (const Point best : bests) {
    if (space_->estimate(best).latency_us <= cutoff_us || !space_->has_estimate(best))
      initial_points_.push_back(best);
  }
}

bool TaskSearch::has_initial_points_left() const {
  return std::ranges::any_of(initial_points_, [&](Point point) { return !log_.is_started(point); });
}

bool TaskSearch::can_propose() const {
  const int pending = log_.pending();
  return !reason_to_stop(log_.finished() + pending, trials_without_gain_ + pending);
}

Point TaskSearch::propose() {
  const auto next =
      std::ranges::find_if(initial_points_, [&](Point point) { return !log_.is_started(point); });
  const Point point = next != initial_points_.end() ? *next : strategy_->propose(log_);
  log_.start(point);
  return point;
}

bool TaskSearch::start(Point point) {
  if (log_.is_started(point)) return false;
  log_.start(point);
  return true;
}

std::optional<Point> TaskSearch::admit(std::string_view template_name, const Config& config) {
  if (grown_) grown_->admit(template_name, config);
  log_.resize(space_->size());
  return space_->find(template_name, config);
}

void TaskSearch::record(Point point, const TrialResult& result) {
  log_.note_report(point, report_of(result));
  record(point, latency_of(result));
}

void TaskSearch::record(Point point, Latency latency_us) {
  const Latency best_before_us = log_.best_us();
  log_.finish(point, latency_us);
  if (grown_ && !is_blind(options_.strategy) &&
      std::ranges::count(log_.leaders(kLeadersGrownAround), point) != 0) {
    grown_->add_variants(point);
    log_.resize(space_->size());
  }
  ++trials_without_gain_;
  const Latency best_us = log_.best_us();
  const bool lost_leader = best_before_us && (!best_us || *best_us > *best_before_us);
  const bool gained = best_us && (!last_gain_us_ || *best_us < *last_gain_us_ * (1 - kLeastGain));
  if (gained || lost_leader) {
    last_gain_us_ = best_us;
    trials_without_gain_ = 0;
  }
}

void TaskSearch::use_predictions(std::span<const float> log_latencies) {
  strategy_->use_predictions(log_latencies);
}

int TaskSearch::patience() const {
  const Latency best_us = log_.best_us();
  if (!warm_start_.trusted || !best_us) return options_.patience;
  const bool holds = std::ranges::any_of(warm_start_.winners, [&](Point winner) {
    const Latency latency_us = log_.latency_us(winner);
    return latency_us && *latency_us <= kWarmStartMargin * *best_us;
  });
  return holds ? std::max(options_.patience / kWarmStartPatienceDivisor, 1) : options_.patience;
}

std::optional<Stop> TaskSearch::reason_to_stop(int trials, int trials_without_gain) const {
  const Latency best_us = log_.best_us();
  const int most_failures = space_->lacks_estimates() ? kMostFailuresOfAuthor : kMostFailures;
  if (!best_us && trials >= std::min(most_failures, space_->size())) return Stop::kNothingValid;
  if (trials >= space_->size()) return Stop::kExhausted;
  if (best_us && options_.patience > 0 && !has_initial_points_left()) {
    if (trials_without_gain >= patience()) return Stop::kPlateau;
    if (is_near_roofline(*space_, *best_us)) return Stop::kRoofline;
  }
  if (options_.max_trials > 0 && trials >= options_.max_trials) return Stop::kTrialLimit;
  return std::nullopt;
}

std::optional<Stop> TaskSearch::stop() const {
  if (log_.pending() > 0) return std::nullopt;
  return reason_to_stop(log_.finished(), trials_without_gain_);
}

double TaskSearch::expected_gain() const {
  // The chance that a trial leads falls with the trials since one last did, and its margin with all
  // trials. Pending ones count twice over, since a proposal cannot yet learn from them.
  const double pending = log_.pending();
  const double chance = 1 / (4 + trials_without_gain_ + pending);
  const double margin = 2 / (8 + log_.finished() + pending);
  return chance * margin / (1 + pending);
}

int TaskSearch::trials_left() const {
  int left = space_->size() - log_.finished();
  if (options_.max_trials > 0) left = std::min(left, options_.max_trials - log_.finished());
  if (options_.patience > 0) left = std::min(left, patience() - trials_without_gain_);
  return std::max(left, 0);
}

History TaskSearch::history() const {
  History history{space_->workload(), space_->device()};
  for (const Point point : log_.started()) {
    if (!log_.is_finished(point) || !space_->has_estimate(point)) continue;
    history.examples.push_back({space_->candidate(point), log_.latency_us(point)});
  }
  return history;
}

}  // namespace hone::tuner
