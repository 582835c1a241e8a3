// What ONNX Runtime's quantisers write, beside their convolutions and products.
#include <algorithm>

#include "graph/expansion/expanders.h"

namespace hone {
namespace {

constexpr std::string_view kQuantisedPrefix = "com.microsoft.QLinear";

/// Each operand is a tensor, a scale and a zero point.
TensorIds dequantised_operands(Expansion& e, size_t first, size_t end) {
  TensorIds operands;
  for (size_t slot = first; slot < end; slot += 3) {
    operands.push_back(
        e.add("DequantizeLinear", {e.input(slot), e.input(slot + 1), e.node.input(slot + 2)}));
  }
  return operands;
}

/// Moves the last axis to the second place, or back.
TensorId channels_moved(Expansion& e, TensorId image, bool to_front) {
  Integers axes;
  for (int64_t axis = 0; axis < std::ssize(e.extents(0)); ++axis) axes.push_back(axis);
  if (axes.size() < 3) conflict("its input is no image");
  std::rotate(axes.begin() + 1, to_front ? axes.end() - 1 : axes.begin() + 2, axes.end());
  return e.transpose(image, axes);
}

}  // namespace

bool is_quantised_operator(const Node& node) {
  constexpr std::string_view kFloatOps[] = {"Add",       "Mul",         "Sigmoid",
                                            "LeakyRelu", "Softmax",     "Concat",
                                            "Where",     "AveragePool", "GlobalAveragePool"};
  return node.op.starts_with(kQuantisedPrefix) &&
         std::ranges::count(kFloatOps, node.op.substr(kQuantisedPrefix.size())) != 0;
}

/// The float operator, between DequantizeLinear and QuantizeLinear. It judges the attributes.
void expand_quantised(Expansion& e) {
  const Node& node = e.node;
  const std::string op = node.op.substr(kQuantisedPrefix.size());
  const size_t first = op == "Concat" ? 2 : op == "Where" ? 1 : 0;
  const size_t count = op == "Add" || op == "Mul" || op == "Where" ? 2 : 1;
  const size_t end = op == "Concat" ? node.inputs.size() : first + 3 * count;
  const size_t scale = op == "Concat" ? 0 : end;
  const DataType type = e.info(first).type;
  if (type != DataType::kInt8 && type != DataType::kUint8) conflict("its input is not of 8 bits");
  TensorIds operands = dequantised_operands(e, first, end);
  if (op == "Where") operands.insert(operands.begin(), e.input(0));
  Attributes attributes = node.attributes;
  if (op == "Softmax") {
    attributes.erase("opset");
    attributes.insert(with_integer("axis", -1));
  }
  const bool turned = op.ends_with("Pool") && attributes.erase("channels_last") != 0 &&
                      node.integer("channels_last", 0) != 0;
  if (turned) operands[0] = channels_moved(e, operands[0], true);
  TensorId result = e.add(op, operands, attributes, node.integer("opset", 21));
  if (turned) result = channels_moved(e, result, false);
  e.give(0, e.add("QuantizeLinear", {result, e.input(scale), node.input(scale + 1)},
                  {with_integer("output_dtype", static_cast<int64_t>(type))}));
}

bool is_dynamic_product(const Graph& graph, const Node& node) {
  if (node.op != "MatMulInteger" || node.input(2) == kAbsent) return false;
  const NodeId producer = graph.tensors[node.input(2)].producer;
  return producer != kAbsent && graph.nodes[producer].op == "DynamicQuantizeLinear";
}

/// A layer's zero points are constants, so the input's is taken off afterwards, times the sums of
/// the weights' columns. That is exact.
void expand_dynamic_product(Expansion& e) {
  const auto wide = [&](size_t slot) { return e.cast(e.input(slot), DataType::kInt32); };
  const TensorId weights = e.has(3) ? e.add("Sub", {wide(1), wide(3)}) : wide(1);
  const bool has_rows = e.extents(0).size() > 1, has_columns = e.extents(1).size() > 1;
  const TensorId sums = e.add("ReduceSum", {weights, e.list({has_columns ? -2 : -1})},
                              {with_integer("keepdims", has_rows && has_columns)});
  const TensorId product =
      e.add("MatMulInteger", {e.input(0), e.input(1), kAbsent, e.node.input(3)}, e.node.attributes);
  e.give(0, e.add("Sub", {product, e.add("Mul", {wide(2), sums})}));
}

}  // namespace hone
