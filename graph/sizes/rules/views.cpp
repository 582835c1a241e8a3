// Operators that make, repeat or rearrange whole tensors.
#include <algorithm>
#include <cmath>

#include "graph/sizes/rules/table.h"

namespace hone::sizes {
namespace {

void regrouping_rule(Site& site) {
  const Operand& x = site.operand(0);
  if (site.constants("axes", 1).empty() && site.node.op == "Squeeze") {
    for (const Axis& axis : x.axes) {
      if (!axis.is_padded() || axis.live().least() > 1) continue;
      throw Unproven("it drops an axis at some sizes only", Unproven::kHalves, axis.variables());
    }
  }
  site.keep(regrouped(x.axes, site.tops()).value());
}

/// Empty for the one that is left to the others.
std::vector<std::optional<Size>> reshape_target(Site& site, const Operand& x) {
  std::vector<std::optional<Size>> target;
  for (const Size& extent : site.sizes("shape", 1)) {
    if (extent.is(-1)) {
      target.emplace_back();
    } else if (extent.is(0) && site.node.integer("allowzero", 0) == 0) {
      target.emplace_back(x.axes.at(target.size()).live());
    } else if (extent.least() >= 1) {
      target.emplace_back(extent);
    } else {
      throw Unproven("an extent is 0 at some sizes", Unproven::kHalves, extent.variables());
    }
  }
  return target;
}

void reshape_rule(Site& site) {
  const Operand& x = site.operand(0);
  const std::vector<std::optional<Size>> target = reshape_target(site, x);
  const auto fits = [](const Axis& axis, const std::optional<Size>& extent) {
    return !extent || axis.live() == *extent;
  };
  const std::optional<Axes> in_place = regrouped(x.axes, site.tops());
  if (in_place && std::ranges::equal(*in_place, target, fits)) return site.keep(*in_place);

  const Size elements = flattened(x.axes).live();
  Size stated = 1;
  for (const std::optional<Size>& extent : target) stated = stated * extent.value_or(1);
  Axes axes;
  for (const std::optional<Size>& extent : target) {
    axes.push_back(Axis::of(extent ? *extent : larger(quotient(elements, stated), 1)));
  }
  site.require_equal(flattened(axes).live(), elements);
  const TensorId packed = site.write.reshape(site.write.packed(x), tops_of(axes));
  site.replace(site.write.unpacked(packed, x.type, axes));
}

void transpose_rule(Site& site) {
  const Operand& x = site.operand(0);
  Axes axes;
  for (const int64_t axis : permutation(site.node, x.rank())) axes.push_back(x.axes[axis]);
  site.keep(axes);
}

Axes level_axes(const std::vector<Size>& extents) {
  Axes axes;
  for (const Size& extent : extents) axes.push_back(Axis::of(extent, Padding::kLevel));
  return axes;
}

void expand_rule(Site& site) {
  Operand& x = site.operand(0);
  Axes axes = level_axes(site.sizes(1));
  if (axes.size() < x.rank()) axes.insert(axes.begin(), x.rank() - axes.size(), Axis());
  for (size_t axis = 0; axis < x.rank(); ++axis) {
    Axis& result = axes[axes.size() - x.rank() + axis];
    if (x.axes[axis].runs.empty()) continue;
    if (!result.runs.empty() && result.live() != x.axes[axis].live()) {
      Operand stated{.axes = {result}};
      site.unify({{&x, axis}, {&stated, 0}}, true);
    }
    result = x.axes[axis];
  }
  site.keep(axes);
}

void tile_rule(Site& site) {
  const Operand& x = site.operand(0);
  Axes axes = level_axes(site.sizes(1));
  for (size_t axis = 0; axis < axes.size(); ++axis) {
    axes[axis] = flattened(std::array{axes[axis], x.axes.at(axis)});
  }
  site.keep(axes);
}

void filled_rule(Site& site) { site.keep(level_axes(site.sizes(0))); }

void range_rule(Site& site) {
  const Size start = site.sizes(0).at(0), limit = site.sizes(1).at(0), step = site.sizes(2).at(0);
  const Size span = limit - start;
  const Size count = step.is(1) && span.is_whole() ? span : Size::map({span, step}, [](auto x) {
    return std::ceil(static_cast<double>(x[0] / x[1]));
  });
  const Axis axis = Axis::of(larger(count, 0));
  if (start.is_constant() && step.is_constant()) return site.keep({axis});
  PaddingWriter& write = site.write;
  const DataType type = site.info(0).type;
  TensorId offsets = write.cast(write.positions(axis.top()), type);
  if (!step.is(1)) offsets = write.add("Mul", {offsets, site.operand(2).id});
  site.replace({write.add("Add", {site.operand(0).id, offsets}), type, {axis}});
}

void blocks_rule(Site& site) {
  Operand& x = site.operand(0);
  site.require_full(x.axes.at(1));
  const Size block = static_cast<Scalar>(site.node.integer("blocksize", 1));
  Axes axes{x.axes[0].mapped(), Axis::of(site.tops().at(1))};
  for (size_t axis = 2; axis < x.rank(); ++axis) {
    x = site.write.compacted(x, axis);
    const Size live = x.axes[axis].live();
    const bool spreads = site.node.op == "DepthToSpace";
    axes.push_back(Axis::of(spreads ? live * block : larger(quotient(live, block), 1)));
    if (!spreads) site.require_equal(axes.back().live() * block, live);
  }
  site.keep(axes);
}

}  // namespace

void add_view_rules(PaddingRules& rules) {
  rules.add({"Flatten", "Squeeze", "Unsqueeze"}, regrouping_rule);
  rules.add({"Reshape"}, reshape_rule);
  rules.add({"Transpose"}, transpose_rule);
  rules.add({"Expand"}, expand_rule);
  rules.add({"Tile"}, tile_rule);
  rules.add({"ConstantOfShape"}, filled_rule);
  rules.add({"Range"}, range_rule);
  rules.add({"DepthToSpace", "SpaceToDepth"}, blocks_rule);
}

}  // namespace hone::sizes
