// Operators that keep every element.
#include <algorithm>
#include <numeric>

#include "engine/compiler/counting/site.h"

namespace hone::engine::counting {
namespace {

/// Two products, without the factors that they share. So a count that passes through a Reshape
/// comes out as the same one, with the same bound.
std::pair<Size, Size> reduced_ratio(Site& site, Sizes above, Sizes below) {
  for (Size& divisor : below) {
    const auto same = std::ranges::find(above, divisor);
    if (same != above.end()) *same = divisor = 1;
  }
  for (Size& divisor : below) {
    for (Size& factor : above) {
      if (!factor.is_fixed() || !divisor.is_fixed() || divisor == 0) continue;
      const int64_t shared = std::gcd(factor.bound(), divisor.bound());
      factor = factor.bound() / shared;
      divisor = divisor.bound() / shared;
    }
  }
  return {site.product_of(above), site.product_of(below)};
}

std::vector<Padded> reshape(Site& site) {
  const Padded x = site.operand(0);
  Sizes extents = site.sizes("shape", 1);
  const auto open = std::ranges::find(extents, -1);
  if (open != extents.end()) *open = 1;
  for (size_t axis = 0; axis < extents.size(); ++axis) {
    Size& extent = extents[axis] = site.as_extent(extents[axis]);
    if (site.node.integer("allowzero", 0) != 0 || axis >= x.rank()) continue;
    extent = site.select(site.equal(extent, 0), x.extents[axis], extent);
  }
  if (open != extents.end()) {
    const auto [above, below] = reduced_ratio(site, x.extents, extents);
    *open = site.over(above, site.larger(below, 1));
  }
  if (const auto [above, below] = reduced_ratio(site, x.extents, extents); above != below) {
    site.require(site.equal(site.product_of(x.extents), site.product_of(extents)),
                 "its new shape holds another number of elements");
  }
  return {site.spread(site.compacted(x), extents)};
}

std::vector<Padded> flatten(Site& site) {
  const Padded x = site.operand(0);
  const bool is_at_end = site.node.integer("axis", 1) == std::ssize(x.extents);
  const size_t axis = is_at_end ? x.rank() : site.axis(1, x.rank());
  const std::span extents(x.extents);
  const Sizes halves{site.product_of(extents.first(axis)), site.product_of(extents.subspan(axis))};
  return {site.spread(site.compacted(x), halves)};
}

std::vector<Padded> unsqueeze(Site& site) {
  const Padded x = site.operand(0);
  const Integers axes = site.integers("axes", 1);
  Sizes extents;
  auto next = x.extents.begin();
  const std::vector<bool> added = axis_set(axes, x.rank() + axes.size());
  if (std::ranges::count(added, true) != std::ssize(axes)) conflict("it names an axis twice");
  for (const bool is_new : added) extents.push_back(is_new ? 1 : *next++);
  return {{site.reshaped(x.id, bounds_of(extents)), extents}};
}

std::vector<Padded> squeeze(Site& site) {
  Padded x = site.operand(0);
  const Integers axes = site.integers("axes", 1);
  if (axes.empty()) conflict("it names no axes, so the data would decide its rank");
  const std::vector<bool> dropped = axis_set(axes, x.rank());
  Sizes extents;
  for (size_t axis = 0; axis < x.rank(); ++axis) {
    if (dropped[axis]) {
      site.require(site.equal(x.extents[axis], 1), "it drops an axis whose extent is not 1");
      x.id = site.resized(x.id, axis, 1);
    } else {
      extents.push_back(x.extents[axis]);
    }
  }
  return {{site.reshaped(x.id, bounds_of(extents)), extents}};
}

std::vector<Padded> transpose(Site& site) {
  const Padded x = site.operand(0);
  const Integers axes = permutation(site.node, x.rank());
  Sizes extents;
  for (const int64_t axis : axes) extents.push_back(x.extents.at(axis));
  return {{site.transpose(x.id, axes), extents}};
}

}  // namespace

void add_reshaping_rules(CountedRules& rules) {
  rules["Reshape"] = reshape;
  rules["Flatten"] = flatten;
  rules["Unsqueeze"] = unsqueeze;
  rules["Squeeze"] = squeeze;
  rules["Transpose"] = transpose;
}

}  // namespace hone::engine::counting
