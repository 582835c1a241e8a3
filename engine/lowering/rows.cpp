// Operators that need a statistic of each row: reductions, softmax and normalisation.
#include "engine/lowering/operators.h"
#include "graph/shapes/call.h"

namespace hone::engine {
namespace {

/// An operand, and the axes that make up its rows.
struct Rows {
  Value x;
  std::vector<bool> reduced;

  Rows(const Operation& op, const Value& operand, const Integers& axes)
      : x(op.build.cheap(operand)), reduced(axis_set(axes, x.rank())) {
    if (!is_float(x.type)) bad_input("it works on integers");
    if (x.size() == 0) bad_input("its input is empty");
  }

  Integers row_shape() const {
    Integers shape = x.shape;
    for (size_t axis = 0; axis < shape.size(); ++axis)
      shape[axis] = reduced[axis] ? 1 : shape[axis];
    return shape;
  }
  Value length() const {
    const int64_t terms = x.size() / element_count(row_shape());
    return number(terms);
  }
  Value statistic(int stage) const { return Builder::statistic(stage, x.shape); }
};

Integers axes_from(size_t first, size_t rank) {
  Integers axes = all_axes(rank);
  axes.erase(axes.begin(), axes.begin() + std::min(first, rank));
  return axes;
}

/// Stores `result` in the type that the node's output is wanted in.
Value finish_rows(const Operation& op, const Rows& rows, const std::vector<Stage>& stages,
                  Value result) {
  result.type = op.type();
  result.stored_as = op.stored_as;
  return op.build.reshaped(op.build.over_rows(rows.reduced, stages, result), op.shape());
}

struct Reduction {
  std::string_view op, before, combine, after;
};
constexpr Reduction kReductions[] = {
    {"ReduceSum", "", "Add", ""},          {"ReduceMean", "", "Add", "Div"},
    {"ReduceMax", "", "Max", ""},          {"ReduceMin", "", "Min", ""},
    {"ReduceProd", "", "Mul", ""},         {"ReduceL1", "Abs", "Add", ""},
    {"ReduceL2", "Square", "Add", "Sqrt"}, {"ReduceSumSquare", "Square", "Add", ""},
    {"ReduceLogSum", "", "Add", "Log"},    {"GlobalAveragePool", "", "Add", "Div"},
    {"GlobalMaxPool", "", "Max", ""}};

Value reduction_rule(const Operation& op, const Reduction& reduction) {
  const Value x = op.input(0);
  Integers axes = reduction.op.starts_with("Global") ? axes_from(2, x.rank()) : op.list("axes", 1);
  if (axes.empty() && op.node.integer("noop_with_empty_axes", 0) == 0) axes = all_axes(x.rank());
  const Rows rows(op, x, axes);
  const Value term = reduction.before.empty() ? rows.x : op.build.apply(reduction.before, {rows.x});
  Value result = Builder::statistic(0, rows.row_shape());
  if (!reduction.after.empty()) result = op.build.apply(reduction.after, {result, rows.length()});
  return finish_rows(op, rows, {{reduction.combine, term}}, result);
}

Value arg_rule(const Operation& op) {
  Builder& build = op.build;
  const size_t axis = op.axis(0, op.input(0).rank());
  const Rows rows(op, op.input(0), {static_cast<int64_t>(axis)});
  const int64_t extent = rows.x.shape[axis];
  if (extent > 1 << 24) bad_input("its axis is longer than 2^24");
  const bool last = op.node.integer("select_last_index", 0) != 0;
  const Value is_best = build.apply("Equal", {rows.x, rows.statistic(0)});
  const Value position =
      build.apply("Where", {is_best, coordinate(rows.x.shape, axis), number(last ? 0 : extent - 1)},
                  DataType::kFloat);
  return finish_rows(
      op, rows,
      {{op.node.op == "ArgMax" ? "Max" : "Min", rows.x}, {last ? "Max" : "Min", position}},
      Builder::statistic(1, rows.row_shape()));
}

Value softmax_rule(const Operation& op) {
  Builder& build = op.build;
  const size_t rank = op.shape().size();
  const bool flattens = op.node.opset < 13;
  const size_t axis = op.axis(flattens ? 1 : -1, rank);
  const Rows rows(op, op.input(0), flattens ? axes_from(axis, rank) : Integers(1, axis));
  const Value shifted = build.apply("Sub", {rows.x, rows.statistic(0)});
  const Value power = build.apply("Exp", {shifted});
  const Value result =
      op.node.op == "Softmax"
          ? build.apply("Mul", {power, build.apply("Reciprocal", {rows.statistic(1)})})
          : build.apply("Sub", {shifted, build.apply("Log", {rows.statistic(1)})});
  return finish_rows(op, rows, {{"Max", rows.x}, {"Add", power}}, result);
}

Value normalisation_rule(const Operation& op) {
  Builder& build = op.build;
  const size_t rank = op.shape().size();
  const bool by_image = op.node.op == "InstanceNormalization";
  const Rows rows(op, op.input(0), axes_from(by_image ? 2 : op.axis(-1, rank), rank));
  std::vector<Stage> stages;
  const auto mean_of = [&](const Value& term) {
    stages.push_back({"Add", term});
    return build.apply("Div", {rows.statistic(static_cast<int>(stages.size() - 1)), rows.length()});
  };
  const Value centred =
      op.node.op == "RMSNormalization" ? rows.x : build.apply("Sub", {rows.x, mean_of(rows.x)});
  const Value factor = build.apply("InverseRoot", {mean_of(build.apply("Square", {centred})),
                                                   number(op.node.real("epsilon", 1e-5F))});
  Value result = build.apply("Mul", {centred, factor});
  for (const size_t slot : {1, 2}) {
    if (!op.has(slot)) continue;
    const Value given = op.input(slot);
    Value parameter = given.is_leaf() ? given : build.stored(given);
    if (by_image) parameter = build.along(parameter, 1, rank);
    result = build.apply(slot == 1 ? "Mul" : "Add",
                         {result, build.broadcast_to(parameter, rows.x.shape)});
  }
  return finish_rows(op, rows, stages, result);
}

}  // namespace

void add_row_rules(Rules& rules) {
  for (const Reduction& reduction : kReductions) {
    rules[std::string(reduction.op)] = [&reduction](const Operation& op) {
      return std::vector{reduction_rule(op, reduction)};
    };
  }
  add_rule(rules, {"ArgMax", "ArgMin"}, arg_rule);
  add_rule(rules, {"Softmax", "LogSoftmax"}, softmax_rule);
  add_rule(rules, {"LayerNormalization", "InstanceNormalization", "RMSNormalization"},
           normalisation_rule);
}

}  // namespace hone::engine
