// The norms that ONNX has operators for.
#include <algorithm>

#include "graph/fusion/attention/views.h"
#include "graph/fusion/norms/found.h"
#include "graph/shapes/call.h"

namespace hone {
namespace {

[[noreturn]] void leave_untuned(std::string_view why) {
  throw SkipLayer(fmt::format("{}; the engine runs it untuned", why));
}

bool is_image(const Shape& shape) { return shape.size() == 3 || shape.size() == 4; }

/// PyTorch writes a group norm as an instance norm, with no parameters, of [sample][group][rest].
bool see_through_reshapes(const FusionContext& context, FoundNorm& norm) {
  const NodeId before = context.graph.tensors[norm.input].producer;
  const NodeId after = context.only_reader(norm.output);
  if (before == kAbsent || context.claimed[before] || !context.is_free(after, norm.node))
    return false;
  const Node &into = context.graph.nodes[before], &back = context.graph.nodes[after];
  if (!only_reshapes(context.shaped, into) || !only_reshapes(context.shaped, back) ||
      back.input(0) != norm.output || context.info(norm.scale).uniform_value() != 1 ||
      context.info(norm.bias).uniform_value() != 0) {
    return false;
  }
  const Shape &given = *context.info(into.input(0)).shape,
              &taken = *context.info(back.output(0)).shape;
  if (!is_image(given) || !is_image(taken) || part(given, 0, 2) != part(taken, 0, 2) ||
      product(given) != product(taken) || given[0] != context.info(norm.input).shape->front() ||
      *given[1] % norm.groups != 0) {
    return false;
  }
  norm.input = into.input(0);
  norm.output = back.output(0);
  norm.scale = norm.bias = kAbsent;
  return true;
}

void read_groups(const FusionContext& context, const Node& node, FoundNorm& norm) {
  const Shape& shape = *context.info(norm.input).shape;
  if (!is_image(shape)) leave_untuned("it is not of 1-D or 2-D images");
  if (context.layout != Layout::kNhwc) leave_untuned("group norms are tuned in nhwc only");
  norm.kind = NormKind::kGroup;
  const bool is_instance = node.op == "InstanceNormalization";
  norm.groups = is_instance ? *shape[1] : node.integer("num_groups", 0);
  for (const TensorId each : {norm.scale, norm.bias}) {
    if (context.info(each).shape != Shape{shape[1]}) {
      leave_untuned("its scale and bias are not one value for each channel");
    }
  }
  if (is_instance) see_through_reshapes(context, norm);
}

void read_rows(const FusionContext& context, const Node& node, FoundNorm& norm) {
  const Shape& shape = *context.info(norm.input).shape;
  const bool is_softmax = node.op == "Softmax", flattens = !is_softmax || node.opset < 13;
  norm.kind = is_softmax                      ? NormKind::kSoftmax
              : node.op == "RMSNormalization" ? NormKind::kRms
                                              : NormKind::kLayer;
  norm.first_axis =
      normal_axis(node.integer("axis", is_softmax && flattens ? 1 : -1), shape.size());
  // So is one over a range of lengths, which would otherwise be a task for each bucket.
  const Node* before = context.producer(norm.input);
  if (is_softmax && before != nullptr && before->op == "Where") {
    leave_untuned("it is masked, and so is one kernel with its mask");
  }
  if (!flattens && product(part(shape, norm.first_axis + 1, shape.size())) != 1) {
    leave_untuned("its axis is not the last");
  }
}

}  // namespace

bool is_norm_node(const Node& node) {
  return node.is({"LayerNormalization", "RMSNormalization", "GroupNormalization",
                  "InstanceNormalization", "Softmax"});
}

FoundNorm read_norm_node(const FusionContext& context, NodeId id) {
  const Node& node = context.graph.nodes[id];
  FoundNorm norm{.node = id,
                 .input = node.input(0),
                 .output = node.output(0),
                 .epsilon = node.real("epsilon", NormFields::kUsualEpsilon)};
  const TensorInfo& input = context.info(norm.input);
  if (!input.has_shape() || context.info(norm.output).shape != input.shape) {
    throw SkipLayer("the shape of its input is unknown");
  }
  if (product(*input.shape) == 0)
    throw SkipLayer("its input is empty, so there is nothing to tune");
  if (!context.is_free(id, id)) leave_untuned("its statistics are read too");
  if (node.op != "Softmax") {
    norm.scale = node.input(1);
    norm.bias = node.input(2);
  }
  for (const TensorId each : {norm.scale, norm.bias}) {
    if (each != kAbsent && !context.info(each).is_foldable()) {
      leave_untuned("its scale and bias are not constants");
    }
  }
  const bool has_groups = node.is({"GroupNormalization", "InstanceNormalization"});
  (has_groups ? read_groups : read_rows)(context, node, norm);
  return norm;
}

}  // namespace hone
