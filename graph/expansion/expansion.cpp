#include "graph/expansion/expansion.h"

#include <fmt/format.h>

#include <algorithm>

#include "graph/model/element_types.h"
#include "graph/model/layer_ops.h"

namespace hone {

void Expansion::check_attributes(const std::vector<KnownAttribute>& known) const {
  if (const auto reason = unhonoured_attribute(node, known)) conflict("{}", *reason);
}

TensorId Expansion::input(size_t slot) const {
  if (!has(slot)) conflict("it lacks its input {}", slot + 1);
  return node.input(slot);
}

Integers Expansion::extents(size_t slot, std::initializer_list<size_t> ranks) const {
  const TensorInfo& known = info(slot);
  if (!known.has_shape()) {
    conflict("the shape of its input {} is unknown{}", slot + 1,
             known.cause < 0 ? "" : ": " + rewrite.shaped.causes[known.cause].text);
  }
  if (ranks.size() != 0 && std::ranges::count(ranks, known.shape->size()) == 0) {
    conflict("its input {} is {}, and must have {} axes", slot + 1, to_text(*known.shape),
             fmt::join(ranks, " or "));
  }
  return extents_of(*known.shape);
}

void Expansion::lacks(std::initializer_list<size_t> slots) const {
  for (const size_t slot : slots) {
    if (has(slot)) conflict("Hone does not take its input {}", slot + 1);
  }
}

int64_t Expansion::count(std::string_view attribute) const {
  const int64_t value = node.integer(attribute, 0);
  if (value < 1 || value > kMaxExtent) conflict("its {} is {}", attribute, value);
  return value;
}

void Expansion::assume(TensorId tensor, size_t axis, int64_t extent) {
  if (rewrite.leaves_sizes_open) assumed_.push_back({tensor, axis, extent});
}

TensorId Expansion::made_once(const std::string& recipe, const std::function<TensorId()>& make) {
  const std::string key = fmt::format("{} {}", node.owner, recipe);
  for (const auto* known : {&rewrite.shared, &made_}) {
    if (const auto found = known->find(key); found != known->end()) return found->second;
  }
  return made_[key] = make();
}

TensorId Expansion::add_constant(DataType type, Shape shape, Values values) {
  const auto make = [&] {
    const TensorId id = rewrite.add_tensor(node.name + "/Constant");
    rewrite.graph.tensors[id].initializer = {.type = type,
                                             .shape = std::move(shape),
                                             .values = std::make_shared<Values>(std::move(values)),
                                             .constant = true};
    return id;
  };
  if (!shares_) return make();
  return made_once(fmt::format("{} {} {}", type_name(type), to_text(shape), fmt::join(values, ",")),
                   make);
}

TensorId Expansion::constant(Scalar value, DataType type) {
  return add_constant(type, {}, {as_type(value, type)});
}

TensorId Expansion::list(const Integers& values) {
  return add_constant(DataType::kInt64, {std::ssize(values)}, {values.begin(), values.end()});
}

void Expansion::adopt(Node other) {
  rewrite.charge(other);
  other.owner = node.owner;
  nodes_.push_back(std::move(other));
}

TensorId Expansion::add(std::string_view op, TensorIds inputs, Attributes attributes,
                        int64_t opset) {
  const auto make = [&] { return add_node(op, std::move(inputs), std::move(attributes), opset); };
  if (!shares_ || find_layer_op(op) != nullptr) return make();
  std::string recipe = fmt::format("{} {} {}", op, opset, fmt::join(inputs, ","));
  for (const auto& [name, value] : attributes) {
    recipe += fmt::format(" {}={}{}{}", name, fmt::join(value.integers, ","),
                          fmt::join(value.reals, ","), value.text);
  }
  return made_once(recipe, make);
}

TensorId Expansion::add_node(std::string_view op, TensorIds inputs, Attributes attributes,
                             int64_t opset) {
  const TensorId output = rewrite.add_tensor(fmt::format("{}/{}", node.name, op));
  adopt({.name = find_layer_op(op) != nullptr ? node.name : rewrite.graph.tensors[output].name,
         .op = std::string(op),
         .opset = opset,
         .inputs = std::move(inputs),
         .outputs = {output},
         .attributes = std::move(attributes)});
  return output;
}

TensorIds Expansion::split(TensorId whole, int64_t axis, int64_t parts) {
  add_node("Split", {whole}, {with_integer("axis", axis), with_integer("num_outputs", parts)},
           kExpansionOpset);
  TensorIds& outputs = nodes_.back().outputs;
  while (std::ssize(outputs) < parts) outputs.push_back(rewrite.add_tensor(node.name + "/Split"));
  return outputs;
}

TensorId Expansion::pick(TensorId from, int64_t axis, int64_t position) {
  return add("Gather", {from, constant(position)}, {with_integer("axis", axis)});
}

TensorId Expansion::stack(TensorIds parts, int64_t axis) {
  const TensorId axes = list({axis});
  for (TensorId& part : parts) part = add("Unsqueeze", {part, axes});
  return concat(std::move(parts), axis);
}

TensorId Expansion::transpose(TensorId tensor, const Integers& axes) {
  if (std::ranges::is_sorted(axes)) return tensor;
  return add("Transpose", {tensor}, {{"perm", {.integers = axes}}});
}

TensorId Expansion::positions(int64_t length) {
  return add("Range", {constant(0), constant(length), constant(1)});
}

TensorId Expansion::positions(TensorId tensor, int64_t axis, int64_t length) {
  return add("Range", {constant(0), extent(tensor, axis, length), constant(1)});
}

TensorId Expansion::extent(TensorId tensor, int64_t axis, int64_t length) {
  return rewrite.leaves_sizes_open ? pick(add("Shape", {tensor}), 0, axis) : constant(length);
}

TensorId Expansion::reshape(TensorId tensor, const Integers& shape) {
  return add("Reshape", {tensor, list(shape)});
}

TensorId Expansion::unsqueeze(TensorId tensor, const Integers& axes) {
  return add("Unsqueeze", {tensor, list(axes)});
}

TensorId Expansion::slice(TensorId tensor, int64_t axis, int64_t first, int64_t end, int64_t step) {
  return add("Slice", {tensor, list({first}), list({end}), list({axis}), list({step})});
}

TensorId Expansion::concat(TensorIds parts, int64_t axis) {
  return add("Concat", std::move(parts), {with_integer("axis", axis)});
}

TensorId Expansion::cast(TensorId tensor, DataType type) {
  return add("Cast", {tensor}, {with_integer("to", static_cast<int64_t>(type))});
}

void Expansion::give(size_t output, TensorId tensor) {
  if (node.output(output) == kAbsent) return;
  add_node("Identity", {tensor}, {}, kExpansionOpset);
  nodes_.back().outputs = {node.output(output)};
}

void Expansion::check_outputs() const {
  for (size_t output = 0; output < node.outputs.size(); ++output) {
    const TensorId id = node.outputs[output];
    const auto gives = [&](const Node& each) { return each.output(0) == id; };
    if (id == kAbsent || std::ranges::any_of(nodes_, gives)) continue;
    const Tensor& tensor = rewrite.graph.tensors[id];
    if (tensor.is_output || !tensor.readers.empty())
      conflict("Hone does not give its output {}", output + 1);
  }
}

std::vector<Node> Expansion::finish() {
  rewrite.shared.merge(made_);
  std::ranges::copy(assumed_, std::back_inserter(rewrite.graph.assumed_extents));
  return std::move(nodes_);
}

}  // namespace hone
