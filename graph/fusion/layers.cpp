#include "graph/fusion/layers.h"

#include <algorithm>

#include "graph/fusion/attention/attention.h"
#include "graph/fusion/draft.h"
#include "graph/fusion/merging.h"
#include "graph/fusion/norms/norms.h"
#include "graph/fusion/wider/fusions.h"
#include "graph/shapes/call.h"

namespace hone {
namespace {

void require_shape(const ShapedGraph& shaped, const Node& node, TensorId id, const char* role) {
  const TensorInfo& info = shaped.info(id);
  if (info.has_shape()) {
    if (product(*info.shape) != 0) return;
    throw SkipLayer(fmt::format("its {} is empty ({}), so there is nothing to tune", role,
                                to_text(*info.shape)));
  }
  if (id == kAbsent) bad_input("{} has no {}", node.label(), role);
  const ShapeCause cause =
      info.cause < 0 ? ShapeCause{.text = "use --workload"} : shaped.causes[info.cause];
  if (cause.kind == ShapeCause::kInput) bad_input("{}", cause.text);
  throw SkipLayer(fmt::format("the shape of its {} is unknown{}: {}", role,
                              info.shape ? " (" + to_text(*info.shape) + ")" : "", cause.text));
}

Draft draft_layer(const FusionContext& context, NodeId id, const ImportOptions& options,
                  bool takes_activations = true) {
  const ShapedGraph& shaped = context.shaped;
  const Node& node = context.graph.nodes[id];
  if (const auto reason = shaped.never_runs.find(id); reason != shaped.never_runs.end()) {
    throw SkipLayer(reason->second);
  }
  Draft draft;
  draft.node = id;
  draft.takes_activations = takes_activations;
  draft.op = find_layer_op(node.op);
  const TensorId weights = node.input(draft.op->weights);
  const size_t rank = shaped.info(weights).shape.value_or(Shape{}).size();
  if (draft.op->kind == LayerKind::kConv && rank > 4) {
    throw SkipLayer(fmt::format(
        "a {}-D convolution is not tuned; leave it to cuDNN, or export it as 2-D ones", rank - 2));
  }
  require_shape(shaped, node, node.input(0), "input");
  require_shape(shaped, node, weights, "weights");
  require_shape(shaped, node, node.output(0), "output");
  try {
    bind_operands(context, precision_of(options, node.name), draft);
    fuse_epilogue(context, draft);
    draft.workload = draft.convolves() ? Workload(Conv2d(draft.conv, draft.fields))
                                       : Dense(draft.dense, draft.fields);
  } catch (const Error& error) {
    bad_input("{} is impossible: {}", node.label(), error.what());
  }
  draft.binding.name = node.name;
  draft.binding.op = node.op;
  for (const NodeId inner : draft.absorbed) {
    draft.binding.absorbs.push_back(context.graph.nodes[inner].name);
  }
  if (draft.model_is_quantised && !draft.quantised) {
    draft.notices.push_back(fmt::format("quantised in the model, and tuned in {} as asked",
                                        to_text(draft.fields.precision)));
  }
  if (draft.speed_estimate) {
    draft.notices.emplace_back(
        "int8 on a float graph is a speed estimate, as it has no scales; quantise the model to run "
        "it so");
  }
  return draft;
}

/// The conv and dense nodes that no attention has claimed.
FusedGraph fuse_linear_layers(FusionContext& context, const ImportOptions& options) {
  const Graph& graph = context.graph;
  FusedGraph fused;
  std::map<std::string, std::pair<NodeId, int>> noticed;  // The first node, and how many.
  // Backwards, so that where two layers meet in an Add the later one takes it.
  for (auto body = graph.bodies.rbegin(); body != graph.bodies.rend(); ++body) {
    for (auto id = body->nodes.rbegin(); id != body->nodes.rend(); ++id) {
      const Node& node = graph.nodes[*id];
      if (context.claimed[*id]) continue;
      if (find_layer_op(node.op) == nullptr) {
        if (auto reason = unsupported_layer_reason(node))
          fused.skipped.push_back({node.name, *reason});
        continue;
      }
      try {
        Draft draft = draft_layer(context, *id, options);
        context.claim(draft);
        for (const TensorId operand : {draft.input, draft.weights, draft.residual}) {
          if (operand != kAbsent) context.kept[operand] = true;
        }
        for (const std::string& text : draft.notices)
          noticed[text] = {*id, noticed[text].second + 1};
        fused.layers.push_back(std::move(static_cast<Layer&>(draft)));
      } catch (const SkipLayer& skip) {
        fused.skipped.push_back({node.name, skip.what()});
      }
    }
  }
  std::ranges::reverse(fused.layers);
  std::ranges::reverse(fused.skipped);
  for (const auto& [text, nodes] : noticed) {
    const std::string others =
        nodes.second > 1 ? fmt::format(" and {} more", nodes.second - 1) : "";
    fused.notices.push_back(
        fmt::format("{}{}: {}", graph.nodes[nodes.first].label(), others, text));
  }
  return fused;
}

void sort_into_running_order(const Graph& graph, std::vector<Layer>& layers) {
  std::vector<size_t> turns(graph.nodes.size());
  size_t turn = 0;
  for (const Body& body : graph.bodies) {
    for (const NodeId id : body.nodes) turns[id] = turn++;
  }
  std::ranges::sort(layers, {}, [&](const Layer& layer) { return turns[layer.node]; });
}

}  // namespace

const Linear& Layer::linear() const { return dynamic_cast<const Linear&>(workload.op()); }

std::vector<TensorId> Layer::outputs() const {
  if (sum != kAbsent) return {output, sum};
  if (output != kAbsent) return {output};
  std::vector<TensorId> all;
  for (const Layer& part : parts) all.push_back(part.output);
  return all;
}

FusedGraph fuse_layers(const ShapedGraph& shaped, const ImportOptions& options,
                       bool keeps_weights) {
  FusionContext context(shaped, options.layout.value_or(Layout::kNhwc));
  context.keeps_weights = keeps_weights;
  const std::vector<FoundAttention> attentions = claim_attentions(context, options);
  FusedGraph fused = fuse_linear_layers(context, options);
  fused.joins = place_joins(context, fused.layers);
  merge_products(context, fused.layers, [&](const Layer& gate) {
    context.claim(gate, false);
    Layer bare = draft_layer(context, gate.node, options, false);
    context.claim(bare);
    return bare;
  });
  add_attention_layers(context, attentions, fused.layers);
  add_norm_layers(context, options, fused);
  fused.conversions = find_conversions(context, fused.layers);
  sort_into_running_order(context.graph, fused.layers);
  fused.fusions = find_fusions(context, options, fused);
  return fused;
}

}  // namespace hone
