// Two layers in one launch.
#include "graph/fusion/wider/fusions.h"
#include "graph/fusion/wider/resampling.h"
#include "graph/shapes/call.h"
#include "ops/fused/separable_conv.h"
#include "ops/fused/squeeze_excite.h"
#include "ops/shortcut/shortcut_conv.h"

namespace hone {
namespace {

/// With the first's input and the second's output.
Fusion fusion_of_pair(const Graph& graph, const Layer& first, const Layer& second) {
  Fusion fusion{.layer = first, .replaced = {first.workload, second.workload}};
  Layer& layer = fusion.layer;
  absorb(graph, {second.node}, layer);
  absorb(graph, second.absorbed, layer);
  layer.output = second.output;
  layer.residual = second.residual;
  layer.binding.output = second.binding.output;
  layer.stages = {first, second};
  return fusion;
}

Layer with_epilogue(Layer layer, EpilogueSteps steps) {
  LinearFields fields = layer.linear().fields();
  fields.epilogue = std::move(steps);
  layer.workload = layer.linear().with(fields);
  return layer;
}

/// Walks back from an image's gates, over tensors that have one reader each.
class GateTrail {
 public:
  GateTrail(const LayerMap& map, TensorId gates, int64_t images)
      : map_(map), at_(gates), images_(images) {}

  std::vector<NodeId> passed;  ///< That belong to no layer.

  /// Steps over the node that gives the tensor at hand, if it is of that kind.
  template <class Kind>
  const Node* take_node(const Kind& is_of_kind) {
    skip_views();
    const Node* node = map_.context.producer(at_);
    if (node == nullptr || !map_.is_passed_on(at_) || !is_of_kind(*node)) return nullptr;
    step_over_producer();
    return node;
  }

  /// The same, for a layer that takes one row of channels from each image, and gives one.
  const Layer* take_layer() {
    skip_views();
    const Layer* layer = map_.writer_of(at_);
    if (layer == nullptr || !map_.is_passed_on(at_)) return nullptr;
    const Linear& linear = layer->linear();
    const auto* dense = layer->workload.as<Dense>();
    const auto* conv = layer->workload.as<Conv2d>();
    const bool is_product =
        dense != nullptr
            ? dense->shape.batch == 1 && !dense->shape.input_km
            : conv->shape == ConvShape{.n = images_, .c = conv->shape.c, .k = conv->shape.k};
    if (!is_product || linear.output_rows() != images_) return nullptr;
    at_ = layer->input;
    return layer;
  }

 private:
  void step_over_producer() {
    passed.push_back(map_.context.graph.tensors[at_].producer);
    at_ = map_.context.producer(at_)->input(0);
  }
  void skip_views() {
    while (map_.writer_of(at_) == nullptr && map_.is_passed_on(at_) &&
           map_.context.producer(at_) != nullptr && is_view(*map_.context.producer(at_))) {
      step_over_producer();
    }
  }

  const LayerMap& map_;
  TensorId at_;
  int64_t images_;
};

/// As a scale, a bias and a clip. The layer must have no other step than a bias.
bool add_hard_sigmoid(const Node& node, Layer& layer) {
  if (!layer.linear().adds_bias_at_most()) return false;
  const FoldStep slope{FoldOp::kMultiply, "", node.real("alpha", 0.2F)};
  layer.binding.scale = {slope};
  layer.binding.bias.push_back(slope);
  layer.binding.bias.push_back({FoldOp::kAdd, "", node.real("beta", 0.5F)});
  layer = with_epilogue(layer, {{StepKind::kScale}, {StepKind::kBias}, {StepKind::kClip, 0, 1}});
  return true;
}

std::optional<Fusion> fuse_gating(const LayerMap& map, NodeId product, TensorId image,
                                  TensorId gates) {
  const FusionContext& context = map.context;
  const TensorInfo& info = context.info(image);
  if (!info.has_shape() || info.shape->size() != 4) return std::nullopt;
  const Shape& nchw = *info.shape;
  if (context.info(gates).shape != Shape{nchw[0], nchw[1], 1, 1}) return std::nullopt;

  GateTrail trail(map, gates, *nchw[0]);
  const Node* hard = trail.take_node([](const Node& node) { return node.op == "HardSigmoid"; });
  const Layer* const second = trail.take_layer();
  const Layer* const first = second != nullptr ? trail.take_layer() : nullptr;
  const auto is_mean = [&](const Node& node) {
    return node.input(0) == image && is_global_mean(context, node);
  };
  if (first == nullptr || trail.take_node(is_mean) == nullptr) return std::nullopt;

  Fusion fusion = fusion_of_pair(context.graph, *first, *second);
  Layer& layer = fusion.layer;
  if (hard != nullptr && !add_hard_sigmoid(*hard, layer.stages[1])) return std::nullopt;
  const Linear &reducing = layer.stages[0].linear(), &gating = layer.stages[1].linear();
  layer.workload =
      SqueezeExcite({*nchw[0], *nchw[2] * *nchw[3], *nchw[1], reducing.output_channels()},
                    reducing.fields(), gating.fields());
  trail.passed.push_back(product);
  absorb(context.graph, trail.passed, layer);
  layer.input = image;
  layer.output = context.graph.nodes[product].output(0);
  layer.binding.input = {context.graph.tensor_name(layer.input), "nchw"};
  layer.binding.output = {context.graph.tensor_name(layer.output), "nchw"};
  const int64_t bytes = map.elements(image) * element_bytes(reducing.input_type);
  fusion.moved_bytes = {bytes};
  if (map.is_stored(layer.output)) fusion.moved_bytes.push_back(2 * bytes);
  return fusion;
}

}  // namespace

std::optional<Fusion> fuse_separable(const LayerMap& map, const Layer& pointwise) {
  const Layer* depthwise = map.writer_of(pointwise.input);
  if (depthwise == nullptr || !map.is_passed_on(pointwise.input)) return std::nullopt;
  const auto *first = depthwise->workload.as<Conv2d>(), *second = pointwise.workload.as<Conv2d>();
  const std::string& order = pointwise.binding.input.order;
  if (first == nullptr || second == nullptr || first->shape.groups == 1 || order.size() != 4 ||
      depthwise->binding.output.order != order) {
    return std::nullopt;
  }
  Fusion fusion = fusion_of_pair(map.context.graph, *depthwise, pointwise);
  fusion.layer.workload = SeparableConv(*first, *second);
  return fusion;
}

std::optional<Fusion> fuse_shortcut(const LayerMap& map, const Layer& adding) {
  const Layer* other = map.writer_of(adding.residual);
  if (other == nullptr || !map.is_passed_on(adding.residual) || adding.input == adding.residual ||
      adding.workload.as<Conv2d>() == nullptr || other->workload.as<Conv2d>() == nullptr ||
      adding.binding.residual.order.size() != 4 ||
      other->binding.output.order != adding.binding.residual.order) {
    return std::nullopt;
  }
  if (!other->linear().adds_bias_at_most()) return std::nullopt;
  // Each layer keeps its bias. The activations go to the one with no stride.
  EpilogueSteps activations = adding.linear().epilogue, bias;
  for (; !activations.empty() && !activations[0].is_activation();
       activations.erase(activations.begin())) {
    if (activations[0].kind != StepKind::kResidual) bias.push_back(activations[0]);
  }
  const bool is_plain = adding.workload.as<Conv2d>()->shape.stride == ConvShape().stride;
  Layer own = with_epilogue(adding, bias);
  own.residual = kAbsent;
  const Layer &shortcut = is_plain ? *other : own, &last = is_plain ? own : *other;
  activations.insert(activations.begin(), last.linear().epilogue.begin(),
                     last.linear().epilogue.end());

  Fusion fusion = fusion_of_pair(map.context.graph, *other, adding);
  Layer& layer = fusion.layer;
  layer.stages = {shortcut, with_epilogue(last, activations)};
  layer.workload =
      ShortcutConv(*layer.stages[0].workload.as<Conv2d>(), *layer.stages[1].workload.as<Conv2d>());
  layer.input = last.input;
  layer.binding.input = last.binding.input;
  layer.residual = shortcut.input;
  layer.binding.residual = shortcut.binding.input;
  return fusion;
}

std::optional<Fusion> fuse_squeeze_excite(const LayerMap& map, NodeId product) {
  const Node& node = map.context.graph.nodes[product];
  if (node.inputs.size() != 2 || !map.context.is_free(product, product)) return std::nullopt;
  std::optional<Fusion> fusion = fuse_gating(map, product, node.input(0), node.input(1));
  return fusion ? fusion : fuse_gating(map, product, node.input(1), node.input(0));
}

}  // namespace hone
