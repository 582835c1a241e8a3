#include "graph/sizes/node_writer.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "graph/model/element_types.h"

namespace hone::sizes {

TensorId NodeWriter::add_node(Node node) {
  ++requests_;
  std::string recipe = fmt::format("{} {} {}", node.op, node.opset, fmt::join(node.inputs, ","));
  for (const auto& [name, value] : node.attributes) {
    recipe += fmt::format(" {}={}{}{}", name, fmt::join(value.integers, ","),
                          fmt::join(value.reals, ","), value.text);
  }
  const auto [entry, added] = made_.try_emplace(std::move(recipe));
  if (!added) return entry->second;
  entry->second = names_.add_tensor(fmt::format("{}/{}", stem, node.op));
  node.name = names_.graph.tensors[entry->second].name;
  node.outputs = {entry->second};
  adopt(std::move(node));
  return entry->second;
}

TensorId NodeWriter::add(std::string_view op, TensorIds inputs, Attributes attributes) {
  return add_node({.op = std::string(op),
                   .opset = kExpansionOpset,
                   .inputs = std::move(inputs),
                   .attributes = std::move(attributes)});
}

TensorId NodeWriter::add_like(const Node& node, TensorIds inputs) {
  return add_node({.op = node.op,
                   .opset = node.opset,
                   .inputs = std::move(inputs),
                   .attributes = node.attributes});
}

TensorId NodeWriter::add_constant(DataType type, Shape shape, Values values) {
  const auto [entry, added] = made_.try_emplace(
      fmt::format("{} {} {}", type_name(type), to_text(shape), fmt::join(values, ",")));
  if (!added) return entry->second;
  entry->second = names_.add_tensor(stem + "/Constant");
  names_.graph.tensors[entry->second].initializer = {
      .type = type,
      .shape = std::move(shape),
      .values = std::make_shared<Values>(std::move(values)),
      .constant = true};
  return entry->second;
}

TensorId NodeWriter::constant(Scalar value, DataType type) {
  return add_constant(type, {}, {as_type(value, type)});
}

TensorId NodeWriter::list(const Integers& values) {
  return add_constant(DataType::kInt64, {std::ssize(values)}, {values.begin(), values.end()});
}

TensorId NodeWriter::size(const Size& value) {
  return value.is_constant() ? constant(value.top()) : size_from_input(value);
}

TensorId NodeWriter::size_from_input(const Size& value) {
  if (sizes_input_ == kAbsent) sizes_input_ = names_.add_tensor("sizes");
  const auto is_same = [&](const Size& other) {
    return other.top() == value.top() && other.variables() == value.variables() && other == value;
  };
  const auto index = std::ranges::find_if(sizes_, is_same) - sizes_.begin();
  if (index == std::ssize(sizes_)) sizes_.push_back(value);
  return gather(sizes_input_, 0, constant(static_cast<Scalar>(index)));
}

TensorId NodeWriter::positions(int64_t count, size_t axes_after) {
  Integers shape(1 + axes_after, 1);
  shape[0] = count;
  return reshape(add("Range", {constant(0), constant(count), constant(1)}), shape);
}

TensorId NodeWriter::reshape(TensorId tensor, const Integers& shape) {
  return add("Reshape", {tensor, list(shape)}, {with_integer("allowzero", 1)});
}

TensorId NodeWriter::cast(TensorId tensor, DataType type) {
  return add("Cast", {tensor}, {with_integer("to", static_cast<int64_t>(type))});
}

TensorId NodeWriter::gather(TensorId tensor, size_t axis, TensorId indices) {
  return add("Gather", {tensor, indices}, {with_integer("axis", static_cast<int64_t>(axis))});
}

TensorId NodeWriter::slice(TensorId tensor, size_t axis, int64_t first, int64_t end, int64_t step) {
  return add("Slice", {tensor, list({first}), list({end}), list({static_cast<int64_t>(axis)}),
                       list({step})});
}

TensorId NodeWriter::stand_in(TensorId output, TensorId tensor) {
  std::vector<Tensor>& tensors = names_.graph.tensors;
  const TensorId copy = names_.add_tensor(stem + "/padded");
  // An input that is an output too keeps its name, and the copy has the same.
  if (tensors[output].producer == kAbsent) {
    tensors[copy].name = tensors[output].name;
  } else {
    std::swap(tensors[copy].name, tensors[output].name);
  }
  tensors[copy].whole_name = tensors[output].whole_name;
  adopt({.name = stem,
         .op = "Identity",
         .opset = kExpansionOpset,
         .inputs = {tensor},
         .outputs = {copy}});
  return copy;
}

void NodeWriter::finish() {
  Graph& graph = names_.graph;
  for (Node& node : graph.nodes) {
    if (node.owner != 0) nodes_.push_back(std::move(node));
  }
  graph.nodes = std::move(nodes_);
  if (sizes_input_ != kAbsent) {
    graph.tensors[sizes_input_].declared_type = DataType::kInt64;
    graph.tensors[sizes_input_].declared_shape = std::vector{DeclaredDim{std::ssize(sizes_)}};
    graph.bodies[0].inputs.push_back(sizes_input_);
  }
  graph.finish();
}

}  // namespace hone::sizes
