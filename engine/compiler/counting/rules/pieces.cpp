// Operators that cut or join along an axis.
#include <algorithm>

#include "engine/compiler/counting/site.h"
#include "engine/compiler/ir/view.h"
#include "workload/types.h"

namespace hone::engine::counting {
namespace {

Padded piece(Site& site, Padded x, size_t axis, const Size& first, const Size& count,
             int64_t step) {
  x.extents[axis] = count;
  if (first.is_fixed() && first.least >= 0 && step == 1) {
    x.id =
        site.slice(x.id, static_cast<int64_t>(axis), first.bound(), first.bound() + count.bound());
    return site.fitted(x.id, x.extents);
  }
  const TensorId steps = site.add("Mul", {site.positions(count.bound()), site.whole(step)});
  return {site.take(x.id, axis, site.add("Add", {steps, site.tensor_of(first)})), x.extents};
}

Padded sliced(Site& site, const Padded& x, size_t axis, const Size& start, const Size& end,
              int64_t step) {
  if (step == 0) conflict("its step is 0");
  const Size& extent = x.extents[axis];
  const Size last = step > 0 ? extent : site.minus(extent, 1);
  const auto place = [&](const Size& index, int64_t lowest) {
    const Size from_front = site.plus(index, site.times(site.less(index, 0), extent));
    return site.smaller(site.larger(from_front, lowest), last);
  };
  const Size first = place(start, 0), stop = place(end, step > 0 ? 0 : -1);
  const Size distance =
      site.larger(step > 0 ? site.minus(stop, first) : site.minus(first, stop), 0);
  const Size count = site.over(site.plus(distance, std::abs(step) - 1), std::abs(step));
  return piece(site, x, axis, first, site.smaller(count, extent), step);
}

std::vector<Padded> slice(Site& site) {
  Padded x = site.operand(0);
  const Sizes starts = site.sizes("starts", 1), ends = site.sizes("ends", 2);
  Integers axes = site.integers("axes", 3), steps = site.integers("steps", 4);
  if (axes.empty()) axes = all_axes(starts.size());
  if (steps.empty()) steps.assign(starts.size(), 1);
  if (ends.size() != starts.size() || axes.size() != starts.size() ||
      steps.size() != starts.size()) {
    conflict("its starts, ends, axes and steps differ in number");
  }
  for (size_t i = 0; i < axes.size(); ++i) {
    x = sliced(site, x, normal_axis(axes[i], x.rank()), starts[i], ends[i],
               std::clamp<int64_t>(steps[i], -kMaxExtent, kMaxExtent));
  }
  return {x};
}

std::vector<Padded> split_up(Site& site) {
  const Padded x = site.operand(0);
  const size_t axis = site.axis(0, x.rank());
  const Size& extent = x.extents[axis];
  const Sizes lengths = site.sizes("split", 1);
  const int64_t count = std::ssize(site.node.outputs);
  if (!lengths.empty() && std::ssize(lengths) != count)
    conflict("it needs a length for each output");
  const Size even = site.over(site.plus(extent, count - 1), count);
  std::vector<Padded> parts;
  Size first = 0;
  for (int64_t i = 0; i < count; ++i) {
    const Size length = lengths.empty()
                            ? site.smaller(even, site.larger(site.minus(extent, first), 0))
                            : site.as_extent(lengths[i]);
    parts.push_back(piece(site, x, axis, first, length, 1));
    first = site.plus(first, length);
  }
  site.require(site.equal(first, extent), "its parts do not add up to its input");
  return parts;
}

std::vector<Padded> concat(Site& site) {
  Sizes extents = site.operand(0).extents;
  const size_t axis = site.axis(1, extents.size());
  TensorIds parts, masks;
  Size total = 0;
  bool has_gaps = false;
  for (size_t slot = 0; slot < site.node.inputs.size(); ++slot) {
    const Padded part = site.operand(slot);
    if (part.rank() != extents.size()) conflict("its operands differ in rank");
    const Size& length = extents[axis] = part.extents[axis];
    for (size_t other = 0; other < extents.size(); ++other) {
      site.require(site.equal(part.extents[other], extents[other]),
                   "its operands' shapes do not fit together");
    }
    parts.push_back(site.fitted(part.id, extents).id);
    masks.push_back(site.add("Less", {site.positions(length.bound()), site.tensor_of(length)}));
    has_gaps = has_gaps || !total.is_fixed();
    total = site.plus(total, length);
  }
  extents[axis] = total;
  const TensorId joined = site.concat(parts, static_cast<int64_t>(axis));
  return {{has_gaps ? site.take(joined, axis, site.chosen(site.concat(masks, 0)).id) : joined,
           extents}};
}

std::vector<Padded> pad(Site& site) {
  if (site.node.text("mode", "constant") != "constant") conflict("it pads with its own elements");
  Padded x = site.operand(0);
  const Sizes pads = site.sizes("pads", 1);
  const Integers axes = site.has(3) ? site.integers("", 3) : all_axes(x.rank());
  if (pads.size() != 2 * axes.size()) conflict("it needs two pads for each axis");
  const bool has_filler = site.has(2) && bounds_of(site.operand(2).extents) != Integers{0};
  const TensorId filler = has_filler
                              ? site.reshaped(site.operand(2).id, {})
                              : site.constant(site.node.real("value", 0), site.facts(x.id).type);
  for (size_t i = 0; i < axes.size(); ++i) {
    const size_t axis = normal_axis(axes[i], x.rank());
    const Size before = pads[i], after = pads[i + axes.size()], extent = x.extents[axis];
    if (before == 0 && after == 0) continue;
    const Size end = site.plus(before, extent), length = site.as_extent(site.plus(end, after));
    x = piece(site, x, axis, site.minus(0, before), length, 1);
    const TensorId places = site.positions_along(length.bound(), axis, x.rank());
    const TensorId inside = site.both(site.add("GreaterOrEqual", {places, site.tensor_of(before)}),
                                      site.add("Less", {places, site.tensor_of(end)}));
    x.id = site.add("Where", {inside, x.id, filler});
  }
  return {x};
}

}  // namespace

void add_piece_rules(CountedRules& rules) {
  rules["Slice"] = slice;
  rules["Split"] = split_up;
  rules["Concat"] = concat;
  rules["Pad"] = pad;
}

}  // namespace hone::engine::counting
