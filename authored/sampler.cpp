#include "authored/sampler.h"

#include <algorithm>
#include <numeric>
#include <random>
#include <set>

namespace hone::authored {
namespace {

/// Counted in values that are tried. A draw that has gone wrong early is soon begun again.
constexpr int64_t kStepsOfDraw = 2'000, kStepsInAll = 4'000'000;
constexpr int kMostRepeatsInARow = 500;

class Sampler {
 public:
  Sampler(std::span<const Knob> knobs, std::span<const Condition> conditions, Values start)
      : knobs_(knobs), values_(std::move(start)), due_(knobs.size() + 1) {
    std::vector<const Condition*> left;
    for (const Condition& condition : conditions) left.push_back(&condition);
    // The condition that needs the fewest more choices comes next.
    while (!left.empty()) {
      const auto next = std::ranges::min_element(left, {}, [&](const Condition* each) {
        double choices = 1;
        for (const size_t knob : each->knobs) {
          if (!is_placed(knob)) choices *= static_cast<double>(knobs_[knob].values.size());
        }
        return choices;
      });
      for (const size_t knob : (*next)->knobs) place(knob);
      due_[order_.size()].push_back(*next);
      left.erase(next);
    }
    for (size_t knob = 0; knob < knobs.size(); ++knob) place(knob);
  }

  std::vector<Values> draw(size_t count) {
    std::vector<Values> drawn;
    std::set<Values> seen;
    for (int repeats = 0;
         drawn.size() < count && steps_ < kStepsInAll && repeats < kMostRepeatsInARow;) {
      last_step_ = ++steps_ + kStepsOfDraw;
      if (!set_from(0)) {
        if (steps_ <= last_step_) break;  // It has been through them all.
        continue;
      }
      const bool is_new = seen.insert(values_).second;
      repeats = is_new ? 0 : repeats + 1;
      if (is_new) drawn.push_back(values_);
    }
    return drawn;
  }

 private:
  bool is_placed(size_t knob) const { return std::ranges::count(order_, knob) != 0; }
  void place(size_t knob) {
    if (!is_placed(knob)) order_.push_back(knob);
  }

  bool set_from(size_t depth) {
    const auto holds = [&](const Condition* condition) { return condition->holds(values_); };
    if (!std::ranges::all_of(due_[depth], holds)) return false;
    if (depth == order_.size()) return true;
    const std::vector<int64_t>& choices = knobs_[order_[depth]].values;
    const size_t size = choices.size();
    size_t index = random_() % size, stride = 1 + random_() % size;
    while (std::gcd(stride, size) != 1) ++stride;
    for (size_t tried = 0; tried < size && ++steps_ <= last_step_; ++tried) {
      values_[order_[depth]] = static_cast<double>(choices[index]);
      if (set_from(depth + 1)) return true;
      index = (index + stride) % size;
    }
    return false;
  }

  std::span<const Knob> knobs_;
  Values values_;
  std::vector<size_t> order_;
  std::vector<std::vector<const Condition*>> due_;  ///< By how many knobs are set.
  std::mt19937_64 random_{0};
  int64_t steps_ = 0, last_step_ = 0;
};

}  // namespace

std::vector<Values> draw_configs(std::span<const Knob> knobs, std::span<const Condition> conditions,
                                 Values start, size_t count) {
  return Sampler(knobs, conditions, std::move(start)).draw(count);
}

}  // namespace hone::authored
