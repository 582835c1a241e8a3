// Operators that pick elements. An index in the padding must not be a fault, and one that points
// into the padding must be.
#include <algorithm>

#include "graph/sizes/rules/table.h"

namespace hone::sizes {
namespace {

Operand& harmless_indices(Site& site) {
  Operand& indices = site.operand(1);
  for (size_t axis = 0; axis < indices.rank(); ++axis) {
    if (!indices.axes[axis].repeats()) indices = site.write.edged(indices, axis);
  }
  return indices;
}

bool are_always_live(const Site& site, const Axis& axis) {
  const Facts& known = site.padder.facts[site.node.input(1)];
  if (known.is_rewritten || known.follows_sizes() || !site.info(1).has_values()) return false;
  const Scalar least = axis.live().least();
  return std::ranges::all_of(*site.info(1).values,
                             [&](Scalar index) { return index >= 0 && index < least; });
}

/// The indices' last axis runs through the data's axes from `first` on, if they are several.
void count_among_live(Site& site, size_t first, size_t count) {
  PaddingWriter& write = site.write;
  Operand &data = site.operand(0), &indices = site.operand(1);
  if (first + count > data.rank()) conflict("its indices do not fit its data");
  if (!flattened(std::span(data.axes).subspan(first, count)).is_padded()) return;
  for (size_t axis = first; axis < first + count; ++axis) data = write.compacted(data, axis);
  if (count == 1 && are_always_live(site, data.axes[first])) return;
  TensorIds lives;
  for (size_t axis = first; axis < first + count; ++axis) {
    const TensorId live = write.size(data.axes[axis].live());
    lives.push_back(count == 1 ? live : write.reshape(live, {1}));
  }
  const TensorId live =
      count == 1 ? lives[0] : write.add("Concat", lives, {with_integer("axis", 0)});
  const TensorId given = write.cast(indices.id, DataType::kInt64);
  const TensorId is_inside =
      write.add("And", {write.add("Less", {given, live}),
                        write.add("GreaterOrEqual", {given, write.add("Neg", {live})})});
  indices.id = write.add("Where", {is_inside, write.add("Mod", {given, live}),
                                   write.constant(flattened(data.axes).top())});
}

void append(Axes& axes, const Axes& others, size_t first, size_t end) {
  for (size_t axis = first; axis < end; ++axis) axes.push_back(others.at(axis).mapped());
}

void gather_rule(Site& site) {
  const Operand &data = site.operand(0), &indices = harmless_indices(site);
  const size_t axis = site.axis(0, data.rank());
  count_among_live(site, axis, 1);
  Axes axes;
  append(axes, data.axes, 0, axis);
  append(axes, indices.axes, 0, indices.rank());
  append(axes, data.axes, axis + 1, data.rank());
  site.keep(axes);
}

void gather_elements_rule(Site& site) {
  Operand &data = site.operand(0), &indices = site.operand(1);
  const size_t along = site.axis(0, data.rank());
  for (size_t axis = 0; axis < data.rank(); ++axis) {
    data = site.write.compacted(data, axis);
    indices = site.write.edged(indices, axis);
  }
  count_among_live(site, along, 1);
  Axes axes = indices.axes;
  for (size_t axis = 0; axis < data.rank(); ++axis) {
    if (axis == along) continue;
    const Size live = axes.at(axis).live();
    site.require_equal(smaller(live, data.axes[axis].live()), live);
    axes[axis] = combined(axes[axis], data.axes[axis]).value_or(Axis::of(live));
  }
  site.keep(axes);
}

void gather_nd_rule(Site& site) {
  Operand &data = site.operand(0), &indices = site.operand(1);
  const auto shared = static_cast<size_t>(site.node.integer("batch_dims", 0));
  site.require_full(indices.axes.at(indices.rank() - 1));
  Axes axes;
  for (size_t axis = 0; axis < shared; ++axis) {
    data = site.write.compacted(data, axis);
    indices = site.write.compacted(indices, axis);
    axes.push_back(site.unify({{&data, axis}, {&indices, axis}}, false));
  }
  harmless_indices(site);
  const auto depth = static_cast<size_t>(indices.axes.back().top());
  count_among_live(site, shared, depth);
  append(axes, indices.axes, shared, indices.rank() - 1);
  append(axes, data.axes, shared + depth, data.rank());
  site.keep(axes);
}

}  // namespace

void add_lookup_rules(PaddingRules& rules) {
  rules.add({"Gather"}, gather_rule);
  rules.add({"GatherElements"}, gather_elements_rule);
  rules.add({"GatherND"}, gather_nd_rule);
}

}  // namespace hone::sizes
