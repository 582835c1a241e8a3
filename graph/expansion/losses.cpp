// The losses with which a model scores a given answer.
#include "graph/expansion/expanders.h"

namespace hone {

void expand_loss(Expansion& e) {
  const Node& node = e.node;
  e.check_attributes(
      {text_attribute("reduction", {"none", "sum", "mean"}), integer_attribute("ignore_index")});
  Integers shape = e.extents(0);
  if (shape.size() < 2) conflict("its input has no classes");
  const int64_t classes = shape[1];
  shape.erase(shape.begin() + 1);
  if (e.extents(1) != shape || (e.has(2) && e.extents(2) != Integers{classes})) {
    conflict("its targets or its weights do not fit its input");
  }
  const DataType real = DataType::kFloat;
  TensorId scores = e.cast(e.input(0), real);
  if (node.op == "SoftmaxCrossEntropyLoss") {
    scores = e.add("LogSoftmax", {scores}, {with_integer("axis", 1)});
    e.give(1, e.cast(scores, e.info(0).type));
  }
  const TensorId given = e.cast(e.input(1), DataType::kInt64);
  const TensorId ignored =
      node.find("ignore_index") == nullptr
          ? e.add("Less", {given, given})
          : e.add("Equal", {given, e.constant(node.integer("ignore_index", 0))});
  const auto unless_ignored = [&](TensorId tensor, DataType type) {
    return e.add("Where", {ignored, e.constant(0, type), tensor});
  };
  // A negative target is out of range, and does not count from the end.
  const TensorId targets = unless_ignored(
      e.add("Where", {e.add("Less", {given, e.constant(0)}), e.constant(classes), given}),
      DataType::kInt64);
  const TensorId axis = e.list({1});
  const TensorId picked = e.add("GatherElements", {scores, e.add("Unsqueeze", {targets, axis})},
                                {with_integer("axis", 1)});
  const TensorId weights =
      e.has(2) ? e.cast(e.add("Gather", {e.input(2), targets}), real) : e.constant(1, real);
  const TensorId each = e.add("Neg", {e.add("Squeeze", {picked, axis})});
  TensorId loss = unless_ignored(e.add("Mul", {each, weights}), real);
  const auto total = [&](TensorId tensor) {
    return e.add("ReduceSum", {tensor}, {with_integer("keepdims", 0)});
  };
  const std::string_view reduction = node.text("reduction", "mean");
  if (reduction != "none") loss = total(loss);
  if (reduction == "mean") loss = e.add("Div", {loss, total(unless_ignored(weights, real))});
  e.give(0, e.cast(loss, e.info(0).type));
}

}  // namespace hone
