// Where a variable's range is cut into buckets.
#pragma once

#include "graph/sizes/space.h"

namespace hone::sizes {

/// The top of each bucket, ascending. Each level of coarseness has about half as many, from 8 for
/// each doubling at level 1. At level 0 a batch has 16.
Integers ladder(const Variable& variable, int coarseness);
inline constexpr int kOnePerDoubling = 4;

/// The boxes between these tops, with the greatest last.
std::vector<Box> boxes_between(const Space& space, const std::vector<Integers>& tops);

}  // namespace hone::sizes
