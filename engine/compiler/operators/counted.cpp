// The operators that counting/ writes.
#include "engine/compiler/lowering/sorting.h"
#include "engine/compiler/operators/table.h"

namespace hone::engine {
namespace {

/// For each of a list of bounds, how many of an ascending list are less.
Value count_below_rule(const Operation& op) {
  const Value keys = op.build.stored(op.input(0)), bounds = op.build.cheap(op.input(1));
  if (keys.rank() != 1 || bounds.rank() != 1) bad_input("its operands are not lists");
  return count_below(keys, 0, bounds);
}

Value fault_rule(const Operation& op) {
  Builder& build = op.build;
  const Value broken = build.converted(op.input(0), DataType::kInt32);
  return build.stored(build.checked(broken, 1, std::string(op.node.text("message"))));
}

/// Its inputs are the data, an extent for each of `axes`, and then any that it only needs to be
/// made.
Value counted_rule(const Operation& op) {
  Plan& plan = op.build.plan;
  Value data = op.input(0);
  size_t slot = 1;
  for (const int64_t axis : op.node.integers("axes")) {
    const Value given = op.input(slot++);
    if (axis < 0 || axis >= std::ssize(data.shape) || given.rank() != 0)
      bad_input("its counts do not fit its data");
    const Value count =
        op.build.put(given, op.build.allocate(StorageKind::kOutput, DataType::kInt64, {}));
    plan.counts.push_back(
        {op.shaped.graph->tensor_name(op.node.output(0)), axis, count.view()->storage});
  }
  return data;
}

/// Its inputs are form::Suppressed's operands.
Value suppress_rule(const Operation& op) {
  constexpr int64_t kThreads = 256;
  Builder& build = op.build;
  const Integers shape = op.shape();
  std::vector<Value> operands;
  for (size_t slot = 0; slot < 5; ++slot) {
    const Value operand = op.input(slot);
    operands.push_back(operand.is_leaf() ? operand : build.stored(operand));
  }
  const Integers& order = operands[1].shape;
  if (order.size() != 3 || order[2] == 0 || operands[0].shape != Integers{order[0], order[2], 4} ||
      operands[2].shape != Integers{order[0], order[1], 1} ||
      operands[3].rank() + operands[4].rank() != 0 || !is_float(operands[0].type)) {
    bad_input("its operands do not fit it");
  }
  const form::Suppressed form{op.node.integer("centred", 0) != 0};
  return build.by_blocks({DataType::kInt32, shape, form, operands}, shape[0] * shape[1], kThreads);
}

}  // namespace

void add_counted_rules(Rules& rules) {
  add_rule(rules, {"hone.CountBelow"}, count_below_rule);
  add_rule(rules, {"hone.FaultIf"}, fault_rule, {text_attribute("message", {})});
  add_rule(rules, {"hone.Counted"}, counted_rule, {integer_attribute("axes")});
  add_rule(rules, {"hone.Suppress"}, suppress_rule,
           {integer_attribute("most"), integer_attribute("centred")});
  rules["NonZero"] = {};
  rules["Compress"].attributes = {integer_attribute("axis")};
  rules["NonMaxSuppression"].attributes = {integer_attribute("center_point_box", {0, 1})};
}

}  // namespace hone::engine
