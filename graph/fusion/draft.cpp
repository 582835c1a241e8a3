#include "graph/fusion/draft.h"

#include "graph/shapes/call.h"

namespace hone {

bool is_view(const Node& node) {
  return node.is({"Identity", "Reshape", "Flatten", "Squeeze", "Unsqueeze"});
}

FusionContext::FusionContext(const ShapedGraph& shaped_graph, Layout task_layout)
    : shaped(shaped_graph),
      graph(*shaped_graph.graph),
      layout(task_layout),
      claimed(graph.nodes.size()),
      kept(graph.tensors.size()),
      readers_(graph.tensors.size()) {
  for (TensorId id = 0; id < std::ssize(graph.tensors); ++id) {
    kept[id] = graph.tensors[id].is_output;
    for (const NodeId reader : graph.tensors[id].readers) {
      const Node& node = graph.nodes[reader];
      const bool takes_shape =
          node.is({"Shape", "Size", "darknet.DenseWeights"}) && info(id).has_shape();
      const bool takes_type = node.op == "CastLike" && node.input(0) != id;
      if (!takes_shape && !takes_type) readers_[id].push_back(reader);
    }
  }
}

void FusionContext::claim(const Layer& layer, bool is_claimed) {
  claimed[layer.node] = is_claimed;
  for (const NodeId inner : layer.absorbed) claimed[inner] = is_claimed;
}

const Node* FusionContext::producer(TensorId id) const {
  if (id == kAbsent || graph.tensors[id].producer == kAbsent) return nullptr;
  return &graph.nodes[graph.tensors[id].producer];
}

NodeId FusionContext::only_reader(TensorId id) const {
  if (id == kAbsent || kept[id] || readers_[id].size() != 1) return kAbsent;
  return readers_[id].front();
}

bool FusionContext::is_free(NodeId id, NodeId layer) const {
  if (id == kAbsent || claimed[id]) return false;
  const Node& node = graph.nodes[id];
  for (size_t i = 1; i < node.outputs.size(); ++i) {
    const TensorId other = node.outputs[i];
    if (other != kAbsent && (graph.tensors[other].is_output || !readers_[other].empty())) {
      return false;
    }
  }
  return node.owner == graph.nodes[layer].owner && info(node.output(0)).has_shape();
}

bool FusionContext::may_be_nonzero(TensorId zero_point) const {
  return zero_point != kAbsent && info(zero_point).uniform_value() != 0;
}

bool FusionContext::is_single_value(TensorId id) const {
  return info(id).shape && product(*info(id).shape) == 1;
}

bool FusionContext::has_constant_scale(const Node& node) const {
  return info(node.input(1)).is_foldable() &&
         (node.input(2) == kAbsent || info(node.input(2)).is_foldable());
}

std::string order_after(const Node& transpose, std::string_view order) {
  std::string result;
  for (const int64_t axis : permutation(transpose, order.size())) result += order[axis];
  return result;
}

std::string order_before(const Node& transpose, std::string_view order) {
  std::string result(order);
  const Integers axes = permutation(transpose, order.size());
  for (size_t i = 0; i < axes.size(); ++i) result[axes[i]] = order[i];
  return result;
}

std::optional<Layout> layout_of(std::string_view order) {
  if (order == "nchw" || order == "ncw") return Layout::kNchw;
  if (order == "nhwc" || order == "nwc") return Layout::kNhwc;
  return std::nullopt;
}

}  // namespace hone
