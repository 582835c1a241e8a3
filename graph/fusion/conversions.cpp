// Where a model's images must change layout to meet the tasks'.
#include "graph/fusion/draft.h"
#include "graph/shapes/scalar_ops.h"

namespace hone {
namespace {

/// Whether an engine can run it in either layout.
bool takes_any_layout(const Node& node) {
  return find_scalar_op(node) != nullptr || node.op.ends_with("Pool") ||
         node.is({"Concat", "Split", "Slice", "Pad", "Resize", "Upsample", "Identity", "Dropout",
                  "Cast", "BatchNormalization", "InstanceNormalization", "LRN", "QuantizeLinear",
                  "DequantizeLinear", "Elu", "Selu", "darknet.Shortcut"});
}

/// Such a Transpose does nothing if the tensor in the model's layout is kept in the tasks'.
bool transposes_to(const Node& node, Layout layout) {
  const Integers order = node.integers("perm");
  if (node.op != "Transpose") return false;
  return layout == Layout::kNhwc ? order == Integers{0, 2, 3, 1} || order == Integers{0, 2, 1}
                                 : order == Integers{0, 3, 1, 2} || order == Integers{0, 2, 1};
}

bool layouts_differ(const TensorInfo& info, Layout model) {
  if (!info.has_shape() || info.shape->size() < 3 || info.constant) return false;
  const Shape& shape = *info.shape;
  const Dim channels = model == Layout::kNchw ? shape[1] : shape.back();
  return channels != 1 && product(shape) != shape[0] * channels;
}

}  // namespace

std::vector<LayoutConversion> find_conversions(const FusionContext& context,
                                               const std::vector<Layer>& layers) {
  const Graph& graph = context.graph;
  const Layout model = context.layout == Layout::kNhwc ? Layout::kNchw : Layout::kNhwc;
  // First, the tensors that are kept in the tasks' layout although the model has the other.
  std::vector<bool> turned(graph.tensors.size()), in_image_layer(graph.nodes.size());
  std::vector<TensorId> pending;
  const auto turn = [&](TensorId id) {
    if (id == kAbsent || turned[id] || !layouts_differ(context.info(id), model)) return;
    turned[id] = true;
    pending.push_back(id);
  };
  for (const Layer& layer : layers) {
    if (!layout_of(layer.binding.input.order)) continue;
    in_image_layer[layer.node] = true;
    for (const NodeId id : layer.absorbed) in_image_layer[id] = true;
    if (layout_of(layer.binding.input.order) == model) turn(layer.input);
    if (layout_of(layer.binding.output.order) == model) turn(layer.output);
    if (layout_of(layer.binding.residual.order) == model) turn(layer.residual);
    if (layout_of(layer.binding.sum.order) == model) turn(layer.sum);
  }
  std::vector<bool> follows = in_image_layer;
  const auto spread = [&](NodeId id) {
    if (id == kAbsent || follows[id] || context.claimed[id] || !takes_any_layout(graph.nodes[id]))
      return;
    follows[id] = true;
    for (const TensorId tensor : graph.nodes[id].inputs) turn(tensor);
    for (const TensorId tensor : graph.nodes[id].outputs) turn(tensor);
  };
  while (!pending.empty()) {
    const TensorId id = pending.back();
    pending.pop_back();
    spread(graph.tensors[id].producer);
    for (const NodeId reader : context.readers(id)) spread(reader);
  }
  std::vector<LayoutConversion> conversions;
  for (TensorId id = 0; id < std::ssize(graph.tensors); ++id) {
    const Tensor& tensor = graph.tensors[id];
    if (!turned[id]) continue;
    bool wanted_as_modelled = tensor.is_output;
    for (const NodeId reader : context.readers(id)) {
      wanted_as_modelled |= !follows[reader] && !transposes_to(graph.nodes[reader], context.layout);
    }
    if (tensor.producer == kAbsent ||
        (!follows[tensor.producer] && !transposes_to(graph.nodes[tensor.producer], model))) {
      conversions.push_back({tensor.name, model, context.layout});
    } else if (wanted_as_modelled) {
      conversions.push_back({tensor.name, context.layout, model});
    }
  }
  return conversions;
}

}  // namespace hone
