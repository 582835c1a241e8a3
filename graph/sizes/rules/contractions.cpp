// Products. Padding that a sum runs over is zero in one factor, and no NaN in the other.
#include "graph/model/layer_ops.h"
#include "graph/shapes/einsum.h"
#include "graph/sizes/rules/table.h"

namespace hone::sizes {
namespace {

void contract(Site& site, Operand& left, size_t left_axis, Operand& right, size_t right_axis) {
  const Axis terms = site.unify({{&left, left_axis}, {&right, right_axis}}, false);
  if (find_layer_op(site.node.op)->integer) site.require_full(terms);
  const bool has_weights = left.axes[left_axis].holds({Padding::kWeights});
  if (!has_weights && !left.axes[left_axis].holds({Padding::kZeros})) {
    left = site.write.filled(left, left_axis, 0);
  }
  // An attention's values may be copies: those are finite where the live ones are.
  const Axis& other = right.axes[right_axis];
  if (!other.holds({Padding::kZeros}) && !(has_weights && other.repeats())) {
    right = site.write.filled(right, right_axis, 0);
  }
}

void matmul_rule(Site& site) {
  const LayerOp& layer = *find_layer_op(site.node.op);
  Operand &left = site.operand(0), &right = site.operand(layer.weights);
  if (left.rank() == 0 || right.rank() == 0) conflict("it multiplies a scalar");
  contract(site, left, left.rank() - 1, right, right.rank() < 2 ? 0 : right.rank() - 2);
  Axes axes = mapped(site.broadcast({&left, &right}, 2));
  if (left.rank() >= 2) axes.push_back(left.axes[left.rank() - 2].mapped());
  if (right.rank() >= 2) {
    // These may be an attention's keys, whose kernel adds its mask and so would keep a NaN.
    if (!layer.integer &&
        !right.axes.back().holds({Padding::kZeros, Padding::kCopies, Padding::kLevel})) {
      right = site.write.filled(right, right.rank() - 1, 0);
    }
    axes.push_back(right.axes.back().mapped());
  }
  site.keep(axes);
}

void gemm_rule(Site& site) {
  const LayerOp& layer = *find_layer_op(site.node.op);
  Operand &left = site.operand(0), &right = site.operand(layer.weights);
  const size_t rows = site.node.integer("transA", 0) != 0 ? 1 : 0;
  const size_t columns = site.node.integer("transB", 0) != 0 ? 0 : 1;
  if (left.rank() != 2 || right.rank() != 2) conflict("its operands are no matrices");
  contract(site, left, 1 - rows, right, 1 - columns);
  Axes axes;
  for (const auto& [x, axis] : {std::pair(&left, rows), std::pair(&right, columns)}) {
    std::vector<std::pair<Operand*, size_t>> places{{x, axis}};
    if (site.has(layer.bias)) {
      Operand& bias = site.operand(layer.bias);
      if (bias.rank() + axes.size() >= 2) places.emplace_back(&bias, bias.rank() + axes.size() - 2);
    }
    axes.push_back(site.unify(places, true).mapped());
  }
  site.keep(axes);
}

void einsum_rule(Site& site) {
  std::vector<Shape> shapes;
  for (size_t slot = 0; slot < site.node.inputs.size(); ++slot) {
    shapes.push_back(site.info(slot).shape.value());
  }
  const EinsumEquation equation = read_einsum(site.node, shapes);
  std::map<char, std::vector<std::pair<Operand*, size_t>>> places;
  for (size_t slot = 0; slot < shapes.size(); ++slot) {
    const AxisLabels& labels = equation.operands[slot];
    for (size_t axis = 0; axis < labels.size(); ++axis) {
      places[labels[axis]].emplace_back(&site.operand(slot), axis);
    }
  }
  std::map<char, Axis> labelled;
  for (const auto& [label, each] : places) labelled[label] = site.unify(each, true);
  // Any of its products may turn out to be an attention's.
  for (size_t slot = 0; slot < shapes.size(); ++slot) {
    Operand& x = site.operand(slot);
    x = site.write.filled(x, std::vector(x.rank(), true), 0);
  }
  Axes axes;
  for (const char label : equation.result) axes.push_back(labelled[label].with(Padding::kAnything));
  site.keep(axes);
}

}  // namespace

void add_contraction_rules(PaddingRules& rules) {
  rules.add({"MatMul", "MatMulInteger", "QLinearMatMul"}, matmul_rule);
  rules.add({"Gemm", "com.microsoft.QGemm"}, gemm_rule);
  rules.add({"Einsum"}, einsum_rule);
}

}  // namespace hone::sizes
