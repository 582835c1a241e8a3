#include "tuner/strategy.h"

#include <algorithm>
#include <array>

#include "common/enum_names.h"
#include "tuner/guided_strategy.h"
#include "tuner/knob_strategy.h"

namespace hone::tuner {
namespace {

constexpr std::array<std::string_view, 4> kStrategyNames{"xgb", "ga", "random", "grid"};

class GridStrategy : public Strategy {
 public:
  Point propose(const TrialLog& log) override {
    while (log.is_started(next_)) ++next_;
    return next_;
  }

 private:
  Point next_ = 0;
};

class RandomStrategy : public Strategy {
 public:
  RandomStrategy(const SearchSpace& space, uint64_t seed) : space_(space), rng_(seed) {}

  Point propose(const TrialLog& log) override {
    Point point = rng_.below(space_.size());
    while (log.is_started(point)) point = rng_.below(space_.size());
    return point;
  }

 private:
  const SearchSpace& space_;
  Rng rng_;
};

/// A steady-state genetic algorithm, whose population is the fastest trials so far.
class GeneticStrategy : public Strategy {
 public:
  GeneticStrategy(const SearchSpace& space, uint64_t seed)
      : space_(space), rng_(seed), random_(space, seed + 1) {}

  Point propose(const TrialLog& log) override {
    const std::vector<Point> population = log.leaders(kPopulation);
    if (std::ssize(population) < kPopulation) return random_.propose(log);
    for (int attempt = 0; attempt < kAttempts; ++attempt) {
      const std::optional<Point> child = breed(population);
      if (child && !log.is_started(*child)) return *child;
    }
    return random_.propose(log);
  }

 private:
  static constexpr int kPopulation = 12;
  static constexpr int kAttempts = 200;

  /// The faster of two.
  Point select(const std::vector<Point>& population) {
    const int first = rng_.below(population.size());
    return population[std::min(first, rng_.below(population.size()))];
  }

  std::optional<Point> breed(const std::vector<Point>& population) {
    const Point mother = select(population);
    const Point father = select(population);
    const int family = space_.family_of(mother);
    const std::vector<Knob>& knobs = space_.families()[family].knobs;
    Levels child = space_.levels(mother);
    const Levels other = space_.family_of(father) == family ? space_.levels(father) : child;
    for (size_t i = 0; i < child.size(); ++i) {
      if (rng_.below(2) == 0) child[i] = other[i];
      if (rng_.below(child.size()) == 0) child[i] = rng_.below(knobs[i].values.size());
    }
    return space_.find(family, child);
  }

  const SearchSpace& space_;
  Rng rng_;
  RandomStrategy random_;
};

/// Takes turns between the families that have estimates, together, and each one that has none.
class TakingTurns : public Strategy {
 public:
  TakingTurns(const SearchSpace& space, uint64_t seed) : space_(space) {
    int guided = -1;
    for (const SearchSpace::Family& family : space.families()) {
      const auto next = static_cast<int>(parts_.size());
      if (!family.source->predicts_time()) {
        parts_.push_back(
            std::make_unique<KnobStrategy>(space, part_of_family_.size(), seed + next));
      } else if (guided < 0) {
        guided = next;
        parts_.push_back(std::make_unique<GuidedStrategy>(space, seed));
      }
      part_of_family_.push_back(family.source->predicts_time() ? guided : next);
    }
  }

  Point propose(const TrialLog& log) override {
    std::vector<size_t> left(parts_.size());
    for (size_t family = 0; family < part_of_family_.size(); ++family) {
      left[part_of_family_[family]] += space_.families()[family].points.size();
    }
    for (const Point point : log.started()) --left[part_of_family_[space_.family_of(point)]];
    do {
      turn_ = (turn_ + 1) % parts_.size();
    } while (left[turn_] == 0);
    return parts_[turn_]->propose(log);
  }

  void use_predictions(std::span<const float> log_latencies) override {
    for (const std::unique_ptr<Strategy>& part : parts_) part->use_predictions(log_latencies);
  }

 private:
  const SearchSpace& space_;
  std::vector<std::unique_ptr<Strategy>> parts_;
  std::vector<int> part_of_family_;
  size_t turn_ = 0;
};

}  // namespace

std::string_view to_text(StrategyKind kind) { return kStrategyNames.at(static_cast<size_t>(kind)); }

StrategyKind parse_strategy(std::string_view text) {
  return enum_from_name<StrategyKind>(kStrategyNames, "tuner", text);
}

std::unique_ptr<Strategy> make_strategy(StrategyKind kind, const SearchSpace& space,
                                        uint64_t seed) {
  switch (kind) {
    case StrategyKind::kGa:
      return std::make_unique<GeneticStrategy>(space, seed);
    case StrategyKind::kRandom:
      return std::make_unique<RandomStrategy>(space, seed);
    case StrategyKind::kGrid:
      return std::make_unique<GridStrategy>();
    case StrategyKind::kXgb:
      break;
  }
  if (space.lacks_estimates()) return std::make_unique<TakingTurns>(space, seed);
  return std::make_unique<GuidedStrategy>(space, seed);
}

}  // namespace hone::tuner
