// Draws configs that meet some conditions, from a product of knobs that is too large to list.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "catalogue/template.h"

namespace hone::authored {

/// A test of `values`, which starts with each knob's.
struct Condition {
  std::vector<size_t> knobs;  ///< The indices of those that it reads.
  std::function<bool(std::span<const double> values)> holds;
};

using Values = std::vector<double>;

/// Up to `count` that differ, and the same ones each time. It sets the knobs one by one, and turns
/// back as soon as a condition fails, so it finds what blind draws would not. Its effort is
/// bounded. `start` has a place for each knob, and then the constants.
std::vector<Values> draw_configs(std::span<const Knob> knobs, std::span<const Condition> conditions,
                                 Values start, size_t count);

}  // namespace hone::authored
