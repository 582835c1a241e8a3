// Operators that combine the elements of a row. Padding is given the value that changes nothing.
#include <algorithm>
#include <cmath>

#include "graph/model/element_types.h"
#include "graph/sizes/rules/table.h"

namespace hone::sizes {
namespace {

using Marks = std::vector<bool>;

Marks marks_from(size_t first, size_t rank) {
  Marks marks(rank);
  std::fill(marks.begin() + std::min(first, rank), marks.end(), true);
  return marks;
}

Axis marked_runs(const Axes& axes, const Marks& marks) {
  Axes marked;
  for (size_t axis = 0; axis < axes.size(); ++axis) {
    if (marks[axis]) marked.push_back(axes[axis]);
  }
  return flattened(marked);
}

Axes reduced_axes(const Axes& axes, const Marks& marks, bool keeps_axes) {
  Axes result;
  for (size_t axis = 0; axis < axes.size(); ++axis) {
    if (!marks[axis] || keeps_axes) result.push_back(marks[axis] ? Axis() : axes[axis].mapped());
  }
  return result;
}

Scalar neutral_value(const Node& node, DataType type) {
  if (node.is({"ReduceProd", "CumProd"})) return 1;
  if (node.is({"ReduceMin", "ArgMin"})) return range_of(type).second;
  const bool seeks_most = node.is(
      {"ReduceMax", "GlobalMaxPool", "ArgMax", "TopK", "Softmax", "LogSoftmax", "ReduceLogSumExp"});
  return seeks_most ? range_of(type).first : 0;
}

Operand widened(PaddingWriter& write, Operand x) {
  if (!is_float(x.type) || x.type == DataType::kFloat) return x;
  return {write.cast(x.id, DataType::kFloat), DataType::kFloat, x.axes};
}

/// The marked axes stay, with one position.
TensorId live_mean(PaddingWriter& write, const Operand& x, const Marks& marks) {
  Integers axes;
  for (int64_t axis = 0; axis < std::ssize(marks); ++axis) {
    if (marks[axis]) axes.push_back(axis);
  }
  const TensorId sum = write.add("ReduceSum", {write.filled(x, marks, 0).id, write.list(axes)});
  return write.add("Div", {sum, write.cast(write.count(marked_runs(x.axes, marks)), x.type)});
}

void reduction_rule(Site& site) {
  const Node& node = site.node;
  PaddingWriter& write = site.write;
  Operand& x = site.operand(0);
  Marks marks = marks_from(2, x.rank());
  if (!node.op.starts_with("Global")) {
    const Integers named = site.constants("axes", 1);
    const bool takes_all = named.empty() && node.integer("noop_with_empty_axes", 0) == 0;
    marks = takes_all || x.rank() == 0 ? Marks(x.rank(), true) : axis_set(named, x.rank());
  }
  const Axes axes = reduced_axes(x.axes, marks, node.integer("keepdims", 1) != 0);
  if (node.is({"ReduceMean", "GlobalAveragePool"}) && marked_runs(x.axes, marks).is_padded()) {
    const TensorId mean = write.cast(live_mean(write, widened(write, x), marks), x.type);
    return site.replace({write.reshape(mean, site.tops()), x.type, axes});
  }
  x = write.filled(x, marks, neutral_value(node, x.type));
  site.keep(axes);
}

/// Of equal values the first wins, and that is a live one.
void ranking_rule(Site& site) {
  const Node& node = site.node;
  Operand& x = site.operand(0);
  const size_t axis = site.axis(node.op == "TopK" ? -1 : 0, x.rank());
  if (node.integer("select_last_index", 0) != 0 || node.integer("largest", 1) == 0) {
    site.require_full(x.axes[axis]);
  }
  x = site.write.filled(site.write.compacted(x, axis), axis, neutral_value(node, x.type));
  Axes axes = mapped(x.axes);
  if (node.op == "TopK") {
    const Size count = site.sizes("k", 1).at(0);
    site.require_equal(smaller(count, axes[axis].live()), count);
    axes[axis] = Axis::of(count);
    site.keep(axes, 1);
  } else {
    const Marks marks = axis_set({static_cast<int64_t>(axis)}, x.rank());
    axes = reduced_axes(axes, marks, node.integer("keepdims", 1) != 0);
  }
  site.keep(axes);
}

/// Each result depends on its row, in which padding with the neutral value is as good as none.
void row_rule(Site& site) {
  const Node& node = site.node;
  Operand& x = site.operand(0);
  const bool flattens = node.is({"Softmax", "LogSoftmax"}) && node.opset < 13;
  const int64_t stated = node.is({"CumSum", "CumProd"}) ? site.constants("", 1).at(0)
                                                        : node.integer("axis", flattens ? 1 : -1);
  const Marks marks =
      flattens ? marks_from(normal_axis(stated, x.rank()), x.rank()) : axis_set({stated}, x.rank());
  x = site.write.filled(x, marks, neutral_value(node, x.type));
  Axes axes = mapped(x.axes);
  for (size_t axis = 0; axis < axes.size(); ++axis) {
    if (marks[axis] && node.op == "Softmax") axes[axis] = axes[axis].with(Padding::kWeights);
  }
  site.keep(axes);
}

void layer_norm_rule(Site& site) {
  const Operand& x = site.operand(0);
  const Marks marks = marks_from(site.axis(-1, x.rank()), x.rank());
  site.require_full(marked_runs(x.axes, marks));
  std::vector<Operand*> operands;
  for (size_t slot = 0; slot < site.node.inputs.size(); ++slot) {
    if (site.has(slot)) operands.push_back(&site.operand(slot));
  }
  const Axes axes = mapped(site.broadcast(operands));
  site.keep(axes);
  for (const size_t output : {1, 2}) site.keep(reduced_axes(axes, marks, true), output);
}

void image_norm_rule(Site& site) {
  PaddingWriter& write = site.write;
  const Operand& given = site.operand(0);
  site.require_full(given.axes.at(1));
  if (!flattened(std::span(given.axes).subspan(2)).is_padded())
    return site.keep(mapped(given.axes));
  const int64_t channels = given.axes[1].top(), groups = site.node.integer("num_groups", channels);
  if (groups < 1 || channels % groups != 0) conflict("its channels are not in equal groups");
  Operand x = widened(write, given);
  const int64_t in_group = channels / groups;
  x.axes[1] = Axis::of(in_group);
  x.axes.insert(x.axes.begin() + 1, Axis::of(groups));
  x.id = write.reshape(x.id, tops_of(x.axes));
  const Marks marks = marks_from(2, x.rank());
  const TensorId centred = write.add("Sub", {x.id, live_mean(write, x, marks)});
  x.id = write.add("Mul", {centred, centred});
  const TensorId epsilon = write.constant(site.node.real("epsilon", 1e-5F), x.type);
  const TensorId deviation =
      write.add("Sqrt", {write.add("Add", {live_mean(write, x, marks), epsilon})});
  Integers lined_up(x.rank() - 1, 1);
  lined_up[0] = groups;
  lined_up[1] = -1;
  const auto parameter = [&](size_t slot) {
    site.require_full(flattened(site.operand(slot).axes));
    return write.reshape(widened(write, site.operand(slot)).id, lined_up);
  };
  const TensorId scaled = write.add("Mul", {write.add("Div", {centred, deviation}), parameter(1)});
  const TensorId result = write.cast(write.add("Add", {scaled, parameter(2)}), given.type);
  Axes axes = given.axes;
  for (Axis& axis : axes) axis = axis.with(Padding::kAnything);
  site.replace({write.reshape(result, site.tops()), given.type, axes});
}

}  // namespace

void add_row_rules(PaddingRules& rules) {
  rules.add({"ReduceSum", "ReduceMean", "ReduceMax", "ReduceMin", "ReduceProd", "ReduceL1",
             "ReduceL2", "ReduceSumSquare", "ReduceLogSum", "ReduceLogSumExp", "GlobalAveragePool",
             "GlobalMaxPool", "GlobalLpPool"},
            reduction_rule);
  rules.add({"ArgMax", "ArgMin", "TopK"}, ranking_rule);
  rules.add({"Softmax", "LogSoftmax", "LpNormalization", "CumSum", "CumProd"}, row_rule);
  rules.add({"LayerNormalization", "RMSNormalization"}, layer_norm_rule);
  rules.add({"InstanceNormalization", "GroupNormalization"}, image_norm_rule);
}

}  // namespace hone::sizes
