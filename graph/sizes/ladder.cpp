#include "graph/sizes/ladder.h"

#include <algorithm>
#include <bit>

#include "common/arithmetic.h"

namespace hone::sizes {
namespace {

/// Kernels work in tiles, so shorter steps of a length or a width would save nothing.
constexpr int64_t kLeastStep = 8;
/// One bucket serves all steps of a decoder up to here, and one each doubling after that.
constexpr int64_t kTokensInFirstBucket = 1024;

int64_t top_for(const Variable& variable, int64_t size, int coarseness) {
  if (variable.counts_cached) {
    return std::max<int64_t>(std::bit_ceil<uint64_t>(size + 1), kTokensInFirstBucket) - 1;
  }
  if (size <= 1) return size;  // These two broadcast and squeeze as no other does.
  const auto below = static_cast<int64_t>(std::bit_floor<uint64_t>(size - 1));
  // No kernel pads a batch by itself, as its tiles do a length, so only that has the finest level.
  const int level = std::max(coarseness, variable.is_batch ? 0 : 1);
  const int64_t step = below >> std::max(kOnePerDoubling - level, 0);
  return round_up(size, std::max(step, variable.is_batch ? 1 : kLeastStep));
}

}  // namespace

Integers ladder(const Variable& variable, int coarseness) {
  const auto [least, most] = variable.range;
  Integers tops;
  for (int64_t size = least; size <= most; size = tops.back() + 1) {
    tops.push_back(std::min(top_for(variable, size, coarseness), most));
  }
  for (int level = kOnePerDoubling; level < coarseness; ++level) {
    for (int64_t i = std::ssize(tops) - 2; i >= 0 && tops[i] > 1; i -= 2) {
      tops.erase(tops.begin() + i);
    }
  }
  // At the model's own batch its constants are read otherwise than at any other.
  const auto own = std::ranges::find(tops, variable.own_batch);
  if (own != tops.end() && *own > least && std::ranges::count(tops, *own - 1) == 0) {
    tops.insert(own, *own - 1);
  }
  return tops;
}

std::vector<Box> boxes_between(const Space& space, const std::vector<Integers>& tops) {
  std::vector<Box> boxes(1);
  for (size_t variable = 0; variable < tops.size(); ++variable) {
    std::vector<Box> longer;
    for (const Box& box : boxes) {
      int64_t least = space.variables[variable].range.least;
      for (const int64_t top : tops[variable]) {
        longer.emplace_back(box).push_back({std::exchange(least, top + 1), top});
      }
    }
    boxes = std::move(longer);
  }
  return boxes;
}

}  // namespace hone::sizes
