// Operators whose result at a position depends on their operands at that position alone.
#include <cmath>

#include "graph/shapes/scalar_ops.h"
#include "graph/sizes/rules/table.h"

namespace hone::sizes {
namespace {

std::optional<Scalar> plain_number(const Site& site, size_t slot) {
  if (!site.has(slot)) return std::nullopt;
  const Facts& known = site.padder.facts[site.node.input(slot)];
  return known.is_rewritten || known.follows_sizes() ? std::nullopt
                                                     : site.info(slot).uniform_value();
}

/// The operand whose zeros stay zeros, if there is one.
std::optional<size_t> keeps_zeros_of(const Site& site) {
  const auto is_factor = [&](size_t slot) {
    const std::optional<Scalar> number = plain_number(site, slot);
    return number && std::isfinite(*number) && *number != 0;
  };
  if (site.node.is({"Identity", "Dropout", "Cast", "CastLike"})) return 0;
  if (site.node.is({"Mul", "Div"}) && is_factor(1)) return 0;
  if (site.node.op == "Mul" && is_factor(0)) return 1;
  return std::nullopt;
}

/// Whether a Where puts zeros in the place of a softmax's NaN.
bool guards_weights(const Site& site) {
  if (site.node.op != "Where" || plain_number(site, 1) != 0) return false;
  const Graph& model = site.padder.model;
  const NodeId test = model.tensors[site.node.input(0)].producer;
  return test != kAbsent && model.nodes[test].op == "IsNaN" &&
         model.nodes[test].input(0) == site.node.input(2);
}

void pointwise_rule(Site& site) {
  const Node& node = site.node;
  std::vector<Operand*> operands;
  for (size_t slot = 0; slot < node.inputs.size(); ++slot) {
    if (!site.has(slot)) continue;
    Operand& x = site.operand(slot);
    if (slot != 0 && node.is({"CastLike", "Dropout"})) continue;
    if (node.opset < 7 && x.rank() != site.tops().size() && !flattened(x.axes).runs.empty()) {
      throw Unproven("it broadcasts as before opset 7", Unproven::kEverySize);
    }
    operands.push_back(&x);
  }
  Axes axes = mapped(site.broadcast(operands));
  const std::optional<size_t> source = guards_weights(site) ? 2 : keeps_zeros_of(site);
  if (source && tops_of(site.operand(*source).axes) == tops_of(axes)) {
    axes = site.operand(*source).axes;
  }
  site.keep(axes);
}

/// Its parameters are single values, or lists along one axis.
void channelwise_rule(Site& site) {
  const Operand& x = site.operand(0);
  if (site.node.integer("training_mode", 0) != 0 || site.node.integer("spatial", 1) != 1) {
    site.require_full(flattened(x.axes));
  }
  const Shape parameters = site.info(1).shape.value_or(Shape{2});
  if (parameters.size() > 1) site.require_full(flattened(x.axes));
  if (product(parameters) != 1) site.require_full(x.axes[site.axis(1, x.rank())]);
  site.keep(mapped(x.axes));
}

/// Its range always includes 0.
void dynamic_quantisation_rule(Site& site) {
  Operand& x = site.operand(0);
  x = site.write.filled(x, std::vector(x.rank(), true), 0);
  site.keep(mapped(x.axes));
  site.keep({}, 1);
  site.keep({}, 2);
}

void triangle_rule(Site& site) {
  Operand& x = site.operand(0);
  if (x.rank() < 2) conflict("its input is no matrix");
  for (const size_t axis : {x.rank() - 2, x.rank() - 1}) {
    x = site.write.compacted(x, axis);
    x.axes[axis] = x.axes[axis].with(Padding::kAnything);
  }
  site.keep(mapped(x.axes));
}

void one_hot_rule(Site& site) {
  Axes axes = mapped(site.operand(0).axes);
  const size_t axis = site.axis(-1, axes.size() + 1);
  axes.insert(axes.begin() + axis, Axis::of(site.constants("", 1).at(0)));
  site.keep(axes);
}

}  // namespace

void add_pointwise_rules(PaddingRules& rules) {
  for (const ScalarOp& op : scalar_ops()) rules.add({op.op}, pointwise_rule);
  rules.add({"Identity", "Cast", "CastLike", "Dropout", "BitCast", "IsInf"}, pointwise_rule);
  rules.add(
      {"Sin", "Cos", "Tan", "Asin", "Acos", "Atan", "Sinh", "Cosh", "Asinh", "Acosh", "Atanh"},
      pointwise_rule);
  rules.add({"Elu", "Selu", "Celu", "Softsign", "ThresholdedRelu", "Shrink", "Log1p", "Expm1",
             "SwiGLU", "GeGLU", "darknet.Shortcut", "darknet.SameShape"},
            pointwise_rule);
  rules.add({"BitwiseAnd", "BitwiseOr", "BitwiseXor", "BitwiseNot", "BitShift"}, pointwise_rule);
  rules.add({"BatchNormalization", "LRN", "QuantizeLinear", "DequantizeLinear"}, channelwise_rule);
  rules.add({"DynamicQuantizeLinear"}, dynamic_quantisation_rule);
  rules.add({"Trilu"}, triangle_rule);
  rules.add({"OneHot"}, one_hot_rule);
}

}  // namespace hone::sizes
