// Resize and Upsample.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "graph/sizes/rules/table.h"

namespace hone::sizes {
namespace {

bool is_old_resize(const Node& node) { return node.op == "Upsample" || node.opset < 11; }

std::string_view origin_of(const Node& node) {
  return is_old_resize(node) ? "asymmetric"
                             : node.text("coordinate_transformation_mode", "half_pixel");
}

struct Resized {
  std::vector<Size> extents;  ///< The live ones of the result.
  bool by_scales = false;
  bool scales_batch = false;  ///< A scale near 1 may move elements, and leave the extent as it is.
};

Resized resized_extents(Site& site, const Operand& x) {
  const Node& node = site.node;
  Integers axes(x.rank());
  std::iota(axes.begin(), axes.end(), 0);
  axes = node.integers("axes", axes);
  const bool by_scales = !site.has(3) || product(*site.info(3).shape) == 0;
  std::vector<Size> stated;
  if (const Attribute* scales = node.find("scales")) {
    stated.assign(scales->reals.begin(), scales->reals.end());
  } else {
    stated = site.sizes(!by_scales ? 3 : node.inputs.size() == 2 ? 1 : 2);
  }
  std::vector<Size> extents;
  for (const Axis& axis : x.axes) extents.push_back(axis.live());
  bool scales_batch = false;
  for (size_t i = 0; i < axes.size(); ++i) {
    Size& extent = extents[normal_axis(axes[i], x.rank())];
    if (by_scales && !stated.at(i).is_constant()) {
      throw Unproven("its scales follow the sizes", Unproven::kEverySize);
    }
    scales_batch |= by_scales && &extent == extents.data() && stated[i].top() != 1;
    extent = !by_scales ? stated.at(i) : Size::map({extent, stated[i]}, [](auto own) {
      return std::floor(static_cast<float>(own[0]) * static_cast<float>(own[1]));
    });
  }
  return {extents, by_scales, scales_batch};
}

/// Result i lies at (i * step + start) / parts in the source, exactly.
struct Line {
  Size step, start, parts;
};

Line line_of(const Node& node, const Size& from, const Size& to) {
  const std::string_view origin = origin_of(node);
  if (origin == "asymmetric") return {from, 0, to};
  if (origin == "align_corners") return {from - 1, 0, larger(to - 1, 1)};
  const Size is_centred = origin == "pytorch_half_pixel" ? smaller(to - 1, 1) : 1;
  return {from * 2, (from - to) * is_centred, to * 2};
}

/// Along one axis, with the positions and weights computed in each pass.
Operand resampled(Site& site, Operand x, size_t axis, const Axis& result) {
  PaddingWriter& write = site.write;
  const Size from = x.axes[axis].live();
  const Line line = line_of(site.node, from, result.live());
  const Size &step = line.step, &start = line.start, &parts = line.parts;
  const TensorId scaled = write.add("Mul", {write.positions(result.top()), write.size(step)});
  const TensorId place =
      write.add("Max", {write.add("Add", {scaled, write.size(start)}), write.constant(0)});
  const auto tap = [&](const Size& ahead) {
    const TensorId moved = write.add("Add", {place, write.size(ahead)});
    const TensorId whole = write.add("Div", {moved, write.size(parts)});
    return write.gather(x.id, axis, write.add("Min", {whole, write.size(from - 1)}));
  };
  x.axes[axis] = result;
  if (site.node.text("mode", "nearest") == "nearest") {
    const std::string_view mode = site.node.text("nearest_mode");
    const Size halfway = quotient(mode == "round_prefer_ceil" ? parts : parts - 1, 2);
    x.id = tap(mode == "floor" ? 0 : mode == "ceil" ? parts - 1 : halfway);
    return x;
  }
  const auto real = [&](TensorId id) { return write.cast(id, DataType::kFloat); };
  Integers shape(x.rank() - axis, 1);
  shape[0] = result.top();
  const TensorId rest = write.reshape(write.add("Mod", {place, write.size(parts)}), shape);
  const TensorId later = write.add("Div", {real(rest), real(write.size(parts))});
  const TensorId earlier = write.add("Sub", {write.constant(1, DataType::kFloat), later});
  x.id = write.add("Add", {write.add("Mul", {real(tap(0)), earlier}),
                           write.add("Mul", {real(tap(parts)), later})});
  return x;
}

void resize_rule(Site& site) {
  const Node& node = site.node;
  Operand& x = site.operand(0);
  const std::string_view origin = origin_of(node);
  if (origin == "tf_crop_and_resize" || node.integer("antialias", 0) != 0 ||
      node.text("keep_aspect_ratio_policy", "stretch") != "stretch") {
    throw Unproven("it crops, filters or keeps its aspect ratio", Unproven::kEverySize);
  }
  const auto [extents, by_scales, scales_batch] = resized_extents(site, x);
  std::vector<size_t> changed;
  VariableSet moving;  // Those with which a result's place in the source changes.
  for (size_t axis = 0; axis < x.rank(); ++axis) {
    const Size from = x.axes[axis].live(), &to = extents[axis];
    if (from == to && !(by_scales && (axis > 0 || scales_batch) && x.axes[axis].is_padded()))
      continue;
    changed.push_back(axis);
    x = site.write.compacted(x, axis);
    const bool has_one_ratio = by_scales || to * from.top() == from * to.top();
    const bool needs_extents = origin == "align_corners" || origin == "half_pixel_symmetric" ||
                               (origin == "pytorch_half_pixel" && to.least() == 1) ||
                               node.integer("exclude_outside", 0) != 0;
    if (has_one_ratio && !needs_extents) continue;
    moving.merge(from.variables());
    moving.merge(to.variables());
  }
  if (moving.empty()) {
    Axes axes = mapped(x.axes);
    for (const size_t axis : changed) {
      x = site.write.edged(x, axis);
      axes[axis] = Axis::of(extents[axis]);
    }
    return site.keep(axes);
  }
  const bool interpolates = node.text("mode", "nearest") != "nearest";
  if (node.text("mode") == "cubic" || origin == "tf_half_pixel_for_nn" ||
      node.integer("exclude_outside", 0) != 0 || (by_scales && origin != "align_corners") ||
      (interpolates && !is_float(x.type))) {
    throw Unproven("its weights follow the size", Unproven::kHalves, moving);
  }
  Operand result = x;
  for (const size_t axis : changed) result = resampled(site, result, axis, Axis::of(extents[axis]));
  site.replace({site.write.cast(result.id, x.type), x.type, mapped(result.axes)});
}

}  // namespace

void add_resampling_rules(PaddingRules& rules) { rules.add({"Resize", "Upsample"}, resize_rule); }

}  // namespace hone::sizes
