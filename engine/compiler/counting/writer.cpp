#include "engine/compiler/counting/writer.h"

#include "engine/compiler/ir/array.h"
#include "graph/limits.h"
#include "graph/shapes/rules.h"

namespace hone::engine::counting {

void Writer::flush() {
  const std::vector<Tensor>& tensors = rewrite.graph.tensors;
  std::deque<TensorInfo>& infos = draft.infos;
  while (infos.size() < tensors.size()) {
    infos.push_back(tensors[infos.size()].initializer.value_or(TensorInfo{}));
  }
  for (Node& made : finish()) {
    std::vector<const TensorInfo*> inputs;
    for (const TensorId id : made.inputs) inputs.push_back(id == kAbsent ? nullptr : &infos[id]);
    std::vector<TensorInfo> outputs;
    try {
      const ShapeRule rule = shape_rules().find(made.op);
      if (rule != nullptr) outputs = run_rule(rule, made, inputs, kMaxFoldedElements);
    } catch (const ShapeConflict&) {
      // Its outputs stay unknown, and the inference of the whole graph says why.
    }
    outputs.resize(made.outputs.size());
    for (size_t i = 0; i < outputs.size(); ++i) {
      if (made.outputs[i] != kAbsent) infos[made.outputs[i]] = std::move(outputs[i]);
    }
    made.owner = 0;
    draft.nodes.push_back(std::move(made));
  }
}

const TensorInfo& Writer::facts(TensorId id) {
  flush();
  return draft.infos[id];
}

Integers Writer::shape_of(TensorId id) {
  const TensorInfo& known = facts(id);
  if (known.has_shape()) return extents_of(*known.shape);
  conflict("the shape of \"{}\" is unknown{}", rewrite.graph.tensor_name(id),
           known.cause < 0 ? "" : ": " + rewrite.shaped.causes[known.cause].text);
}

TensorId Writer::reshaped(TensorId tensor, const Integers& shape) {
  if (shape_of(tensor) == shape) return tensor;
  return add("Reshape", {tensor, list(shape)}, {with_integer("allowzero", 1)});
}

TensorId Writer::flat(TensorId tensor) {
  return reshaped(tensor, {element_count(shape_of(tensor))});
}

TensorId Writer::expanded(TensorId tensor, const Integers& shape) {
  return shape_of(tensor) == shape ? tensor : add("Expand", {tensor, list(shape)});
}

TensorId Writer::resized(TensorId tensor, size_t axis, int64_t extent) {
  const Integers shape = shape_of(tensor);
  if (extent == shape.at(axis)) return tensor;
  if (extent < shape[axis]) return slice(tensor, static_cast<int64_t>(axis), 0, extent);
  Integers pads(2 * shape.size());
  pads[shape.size() + axis] = extent - shape[axis];
  return add("Pad", {tensor, list(pads)});
}

TensorId Writer::positions_along(int64_t length, size_t axis, size_t rank) {
  Integers shape(rank - axis, 1);
  shape.front() = length;
  return reshaped(positions(length), shape);
}

TensorId Writer::take(TensorId tensor, size_t axis, TensorId places) {
  const int64_t extent = std::max<int64_t>(shape_of(tensor).at(axis), 1);
  const TensorId inside = add("Clip", {places, whole(0), whole(extent - 1)});
  return add("Gather", {resized(tensor, axis, extent), inside}, on_axis(axis));
}

TensorIds Writer::top(TensorId tensor, size_t axis, int64_t count, bool largest) {
  TensorIds outputs{rewrite.add_tensor(node.name + "/TopK"),
                    rewrite.add_tensor(node.name + "/TopK")};
  adopt({.name = node.name,
         .op = "TopK",
         .opset = kExpansionOpset,
         .inputs = {tensor, list({count})},
         .outputs = outputs,
         .attributes = {with_integer("axis", static_cast<int64_t>(axis)),
                        with_integer("largest", largest ? 1 : 0)}});
  return outputs;
}

TensorId Writer::both(TensorId first, TensorId second) {
  if (first == kAbsent || second == kAbsent) return std::max(first, second);
  return add("And", {first, second});
}

}  // namespace hone::engine::counting
