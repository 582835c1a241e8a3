// Operators that cut, join or extend tensors along an axis.
#include <algorithm>
#include <numeric>

#include "graph/sizes/rules/table.h"

namespace hone::sizes {
namespace {

Integers named_axes(Site& site, size_t slot, size_t count, size_t rank) {
  Integers axes = site.constants("axes", slot);
  if (axes.empty()) {
    axes.resize(count);
    std::iota(axes.begin(), axes.end(), 0);
  }
  for (int64_t& axis : axes) axis = static_cast<int64_t>(normal_axis(axis, rank));
  return axes;
}

Size from_front(const Size& index, const Size& extent) {
  if (index.least() >= 0) return index;
  if (index.most() < 0) return index + extent;
  return Size::map({index, extent}, [](auto x) { return x[0] < 0 ? x[0] + x[1] : x[0]; });
}

struct Cut {
  size_t axis = 0;
  Size first, count;
  int64_t step = 1;
};

Cut cut_of(size_t axis, const Size& extent, const Size& start, const Size& end, int64_t step) {
  const Size last = step > 0 ? extent : extent - 1;
  const Size first = smaller(larger(from_front(start, extent), 0), last);
  const Size stop = smaller(larger(from_front(end, extent), step > 0 ? 0 : -1), last);
  const Size distance = larger(step > 0 ? stop - first : first - stop, 0);
  const auto stride = static_cast<Scalar>(std::abs(step));
  return {axis, first, quotient(distance + (stride - 1), stride), step};
}

void slice_rule(Site& site) {
  Operand& x = site.operand(0);
  const std::vector<Size> starts = site.sizes("starts", 1), ends = site.sizes("ends", 2);
  const Integers axes = named_axes(site, 3, starts.size(), x.rank());
  Integers steps = site.constants("steps", 4);
  steps.resize(axes.size(), 1);
  std::vector<Cut> cuts;
  for (size_t i = 0; i < axes.size(); ++i) {
    x = site.write.compacted(x, axes[i]);
    cuts.push_back(cut_of(axes[i], x.axes[axes[i]].live(), starts.at(i), ends.at(i), steps[i]));
  }
  const bool moves =
      std::ranges::any_of(cuts, [](const Cut& cut) { return !cut.first.is_constant(); });
  Operand result = x;
  for (const auto& [axis, first, count, step] : cuts) {
    const Axis& own = x.axes[axis];
    if (first.is(0) && step == 1 && count == own.live()) continue;
    const bool is_level = own.is_padded() && own.holds({Padding::kLevel});
    const Axis cut = Axis::of(count, is_level ? Padding::kLevel : Padding::kAnything);
    if (moves) result = site.write.window(result, axis, first, step, cut);
    result.axes[axis] = cut;
  }
  moves ? site.replace(result) : site.keep(result.axes);
}

void split_rule(Site& site) {
  Axes axes = site.operand(0).axes;
  const size_t axis = site.axis(0, axes.size());
  site.require_full(axes[axis]);
  site.constants("split", 1);
  for (size_t output = 0; output < site.node.outputs.size(); ++output) {
    if (site.node.outputs[output] == kAbsent) continue;
    axes[axis] = Axis::of(site.tops(output).at(axis));
    site.keep(mapped(axes), output);
  }
}

/// The padded parts are joined, and then each moves up to the live end of the one before it.
void concat_rule(Site& site) {
  PaddingWriter& write = site.write;
  if (site.node.inputs.size() == 1) return site.keep(site.operand(0).axes);
  Axes axes(site.tops().size());
  const size_t along = site.axis(1, axes.size());
  for (size_t axis = 0; axis < axes.size(); ++axis) {
    std::vector<std::pair<Operand*, size_t>> places;
    for (size_t slot = 0; slot < site.node.inputs.size(); ++slot) {
      places.emplace_back(&site.operand(slot), axis);
    }
    if (axis != along) axes[axis] = site.unify(places, false);
  }
  const int64_t top = site.tops()[along];
  TensorId places = kAbsent;
  TensorIds parts;
  Size live = 0, gap = 0;
  for (size_t slot = 0; slot < site.node.inputs.size(); ++slot) {
    if (!gap.is(0)) {
      const TensorId is_later =
          write.add("GreaterOrEqual", {write.positions(top), write.size(live)});
      const TensorId shift = write.add("Where", {is_later, write.size(gap), write.constant(0)});
      places = write.add("Add", {places == kAbsent ? write.positions(top) : places, shift});
    }
    Operand& part = site.operand(slot);
    part = write.compacted(part, along);
    parts.push_back(part.id);
    live = live + part.axes[along].live();
    gap = static_cast<Scalar>(part.axes[along].top()) - part.axes[along].live();
  }
  axes[along] = Axis::of(live);
  if (places == kAbsent) return site.keep(axes);
  places = write.add("Min", {places, write.constant(top - 1)});
  site.replace(
      {write.gather(write.add_like(site.node, parts), along, places), site.info(0).type, axes});
}

/// Where each position comes from, for an axis that is padded with its mirror image.
TensorId reflections(PaddingWriter& write, const Size& live, const Size& before, int64_t top) {
  const TensorId wanted = write.add("Sub", {write.positions(top), write.size(before)});
  const TensorId period = write.size(larger(live * 2 - 2, 1));
  const TensorId phase = write.add("Mod", {wanted, period});
  return write.add("Min", {phase, write.add("Sub", {period, phase})});
}

void pad_rule(Site& site) {
  PaddingWriter& write = site.write;
  Operand x = site.operand(0);
  const std::vector<Size> pads = site.sizes("pads", 1);
  const Integers axes = named_axes(site, 3, x.rank(), x.rank());
  const std::string_view mode = site.node.text("mode", "constant");
  bool moves = !std::ranges::all_of(pads, &Size::is_constant);
  for (size_t i = 0; i < axes.size(); ++i) {
    moves |= x.axes[axes[i]].is_padded() && !(pads.at(i).is(0) && pads.at(i + axes.size()).is(0));
  }
  const bool has_filler = site.has(2) && product(*site.info(2).shape) != 0;
  for (size_t i = 0; i < axes.size(); ++i) {
    const size_t axis = axes[i];
    const Size &before = pads.at(i), &after = pads.at(i + axes.size());
    if (before.is(0) && after.is(0)) continue;
    x = write.compacted(x, axis);
    const Size live = x.axes[axis].live();
    const Axis result = Axis::of(before + live + after);
    const bool crops = std::min(before.least(), after.least()) < 0;
    if (moves && mode == "constant") {
      const TensorId filler = has_filler ? write.reshape(site.operand(2).id, {})
                                         : write.constant(site.node.real("value", 0), x.type);
      x = write.window(x, axis, before * -1, 1, result, filler);
    } else if (moves && mode == "edge" && !crops) {
      x = write.window(x, axis, before * -1, 1, result);
    } else if (moves && mode == "reflect" && !crops) {
      x.id = write.gather(x.id, axis, reflections(write, live, before, result.top()));
    } else if (moves) {
      throw Unproven("it wraps or crops an axis that varies", Unproven::kEverySize);
    }
    x.axes[axis] = result;
  }
  x.axes = mapped(x.axes);
  moves ? site.replace(x) : site.keep(x.axes);
}

}  // namespace

void add_piece_rules(PaddingRules& rules) {
  rules.add({"Slice"}, slice_rule);
  rules.add({"Split"}, split_rule);
  rules.add({"Concat"}, concat_rule);
  rules.add({"Pad"}, pad_rule);
}

}  // namespace hone::sizes
