// Convolutions and pools. Padding that a live window reaches is given the value of the node's own.
#include "graph/model/element_types.h"
#include "graph/model/layer_ops.h"
#include "graph/shapes/window.h"
#include "graph/sizes/rules/table.h"

namespace hone::sizes {
namespace {

/// The node's window, for an input of this shape.
Window window_at(const Site& site, const Shape& input) {
  if (const LayerOp* layer = find_layer_op(site.node.op)) {
    return convolution_window(site.node, input, site.info(layer->weights).shape.value());
  }
  const Integers filter = site.node.integers("kernel_shape");
  return sliding_window(site.node, part(input, 2, input.size()), {filter.begin(), filter.end()});
}

struct Geometry {
  Size outputs;  ///< 0 where the image is too small.
  Size shift;    ///< How much more padding comes first than at the top, as `auto_pad` may have it.
  bool meets_padding = false;
};

Geometry geometry_of(const Site& site, const Operand& x, size_t axis) {
  Shape shape = site.info(0).shape.value();
  const WindowAxis top = window_at(site, shape).at(axis - 2);
  const auto along = [&](const std::function<Dim(const WindowAxis&)>& measure) {
    return Size::map({x.axes[axis].live()}, [&](auto extent) -> Scalar {
      shape[axis] = to_dim(extent[0]);
      try {
        return to_scalar(measure(window_at(site, shape)[axis - 2]));
      } catch (const ShapeConflict&) {
        return 0;
      }
    });
  };
  const Size overhang = along([](const WindowAxis& own) {
    return (own.output - 1) * own.stride + (own.filter - 1) * own.dilation + 1 - own.pad_before -
           own.input;
  });
  // A library's transform of a whole tile would spread a NaN that no window reaches.
  const bool mixes = find_layer_op(site.node.op) != nullptr && top.filter != 1;
  return {along([](const WindowAxis& own) { return own.output; }),
          along([&](const WindowAxis& own) { return own.pad_before - top.pad_before; }),
          overhang.most() > 0 || mixes || site.node.op == "ConvTranspose"};
}

/// A quantised image is filled with its zero point, and so stays one.
Operand with_zeros(Site& site, const Operand& x, const std::vector<bool>& axes) {
  const LayerOp* layer = find_layer_op(site.node.op);
  const Graph& model = site.padder.model;
  const NodeId producer = model.tensors[site.node.input(0)].producer;
  const auto zero_point = [&](TensorId id) -> std::optional<Scalar> {
    if (id == kAbsent) return 0;
    const Facts& known = site.padder.facts[id];
    if (known.is_rewritten || known.follows_sizes()) return std::nullopt;
    return site.padder.shaped.info(id).uniform_value();
  };
  if (layer != nullptr && layer->integer) {
    const std::optional<Scalar> zero = zero_point(site.node.input(layer->input_slots.zero_point));
    if (!zero) throw Unproven("its zero point is no constant", Unproven::kEverySize);
    return site.write.filled(x, axes, *zero);
  }
  if (x.id != site.node.input(0) || producer == kAbsent) return site.write.filled(x, axes, 0);
  const Node& source = model.nodes[producer];
  const auto zero = source.op == "DequantizeLinear" ? zero_point(source.input(2)) : std::nullopt;
  if (!zero) return site.write.filled(x, axes, 0);
  TensorIds inputs = source.inputs;
  inputs[0] = site.write.filled(site.padder.data(inputs[0]), axes, *zero).id;
  inputs[1] = site.padder.data(inputs[1]).id;
  return {site.write.add_like(source, inputs), x.type, x.axes};
}

/// A window's sum over its live taps, divided by their count.
void average_live_taps(Site& site, const Operand& x, const std::vector<bool>& axes, Axes result) {
  PaddingWriter& write = site.write;
  Operand ones{.type = x.type, .axes = x.axes};
  ones.axes[0] = ones.axes[1] = Axis();
  ones.id = write.add("Expand", {write.constant(1, x.type), write.list(tops_of(ones.axes))});
  const TensorId share = write.add_like(site.node, {write.filled(ones, axes, 0).id});
  site.replace(
      {write.add("Div", {write.add_like(site.node, {x.id}), share}), x.type, std::move(result)});
}

void window_rule(Site& site) {
  const Node& node = site.node;
  Operand& x = site.operand(0);
  site.require_full(x.axes.at(1));
  const Scalar lowest = range_of(x.type).first;
  Axes axes = full_axes(site.tops());
  axes.at(0) = x.axes[0].mapped();
  std::vector<bool> reached(x.rank());
  for (size_t axis = 2; axis < x.rank(); ++axis) {
    if (!x.axes[axis].is_padded()) continue;
    x = site.write.compacted(x, axis);
    const auto [outputs, shift, meets_padding] = geometry_of(site, x, axis);
    axes.at(axis) = Axis::of(larger(outputs, 1));
    site.require_equal(axes[axis].live(), outputs);
    reached[axis] = meets_padding;
    if (shift.is(0)) continue;
    const Size end = x.axes[axis].live() + shift;
    if (!node.is({"Conv", "MaxPool"}) || shift.least() < 0 || end.most() > end.top()) {
      throw Unproven("its padding follows the size", Unproven::kHalves, shift.variables());
    }
    const TensorId filler = site.write.constant(node.op == "Conv" ? 0 : lowest, x.type);
    x = site.write.window(x, axis, shift * -1, 1, Axis::of(end), filler);
  }
  if (std::ranges::count(reached, true) == 0) return site.keep(axes);
  x = node.op == "MaxPool" ? site.write.filled(x, reached, lowest) : with_zeros(site, x, reached);
  if (node.op != "AveragePool") return site.keep(axes);
  if (node.integer("count_include_pad", 0) == 0) return average_live_taps(site, x, reached, axes);
  if (node.integer("ceil_mode", 0) != 0) site.require_full(flattened(std::span(x.axes).subspan(2)));
  site.keep(axes);
}

}  // namespace

void add_window_rules(PaddingRules& rules) {
  rules.add(
      {"Conv", "ConvTranspose", "QLinearConv", "ConvInteger", "MaxPool", "AveragePool", "LpPool"},
      window_rule);
}

}  // namespace hone::sizes
