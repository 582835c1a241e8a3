#include "graph/fusion/attention/attention.h"

#include <algorithm>
#include <set>

#include "common/error.h"
#include "graph/fusion/attention/arrangement.h"
#include "ops/attention/attention.h"

namespace hone {
namespace {

std::optional<Precision> attention_precision(const FusionContext& context,
                                             const AttentionNodes& nodes,
                                             const ImportOptions& options) {
  const Node& first = context.graph.nodes[nodes.first_product];
  const Node& second = context.graph.nodes[nodes.second_product];
  const std::optional<Precision> asked = precision_of(options, first.name);
  if (asked != precision_of(options, second.name) || asked == Precision::kInt8) return std::nullopt;
  const std::set types{context.info(first.input(0)).type, context.info(second.input(1)).type};
  const auto has_kernel = [](DataType type) { return is_float(type) && type != DataType::kDouble; };
  if (!std::ranges::all_of(types, has_kernel)) return std::nullopt;
  if (asked) return asked;
  if (types == std::set{DataType::kFloat16}) return Precision::kFp16;
  return types == std::set{DataType::kBfloat16} ? Precision::kBf16 : Precision::kFp32;
}

/// Gives each choice a matrix for every matrix of `product`, as [matrices...][token][column].
void spread_over(const FusionContext& context, const Node& product, bool turned,
                 std::vector<OperandSource>& choices) {
  std::erase_if(choices, [&](OperandSource& source) {
    std::vector<StrideRuns>& axes = source.placement.axes;
    if (turned) std::swap(axes.back(), axes[axes.size() - 2]);
    const Integers own = source.placement.shape();
    Integers shape = extents_of(*context.info(product.output(0)).shape);
    if (shape.size() < 2) return true;
    std::copy(own.end() - 2, own.end(), shape.end() - 2);
    const std::optional<ElementPlacement> spread = source.placement.broadcast_to(shape);
    if (spread) source.placement = *spread;
    return !spread;
  });
}

std::optional<Arrangement> arrange_attention(const FusionContext& context,
                                             const MergedColumns& merged,
                                             const FoundAttention& found, bool passes_nodes) {
  const Node& first = context.graph.nodes[found.nodes.first_product];
  const Node& second = context.graph.nodes[found.nodes.second_product];
  AttentionFields fields{.causal = found.changes.causal,
                         .additive = !found.changes.steps.empty(),
                         .precision = found.precision};
  const auto operand = [&](const Node& product, size_t slot) {
    const bool is_first = &product == &first;
    std::vector<OperandSource> choices =
        operand_sources(context, merged, product.input(slot), is_first, fields.element_type());
    spread_over(context, product, is_first && slot == 1, choices);
    return choices;
  };
  PerOperand<std::vector<OperandSource>> choices{
      operand(first, 0), operand(first, 1), operand(second, 1),
      result_places(context, found.nodes.second_product)};
  for (std::vector<OperandSource>& sources : choices) {
    std::erase_if(sources,
                  [&](const OperandSource& each) { return !passes_nodes && !each.passed.empty(); });
  }
  std::optional<Arrangement> result = arrange(fields, choices, found.changes.changes);
  if (!result) return std::nullopt;
  AttentionFields& chosen = result->fields;
  const double scale = found.changes.scale * result->sources[0].factor * result->sources[1].factor;
  // The usual one, to the six digits that the graph's constants have, is left to its default.
  const bool is_usual = std::abs(scale * std::sqrt(chosen.head_size) - 1) < 1e-6;
  chosen.scale =
      is_usual ? 0 : std::max(static_cast<float>(scale), std::numeric_limits<float>::min());
  const bool may_hide_row = chosen.additive || (chosen.causal && chosen.queries > chosen.keys);
  chosen.hidden_rows_nan = may_hide_row && !found.nodes.guarded;
  try {
    chosen = canonical(chosen);
  } catch (const Error&) {
    return std::nullopt;
  }
  return result;
}

std::set<NodeId> core_nodes(const AttentionNodes& nodes) {
  std::set<NodeId> all(nodes.others.begin(), nodes.others.end());
  all.insert({nodes.first_product, nodes.second_product});
  for (const AttentionNodes::Step step : nodes.steps) all.insert(step.node);
  return all;
}

/// Adds the nodes before the operands that nothing else needs.
void absorb_views(const FusionContext& context, const Arrangement& arrangement, Layer& layer,
                  std::set<NodeId>& ours) {
  std::set<TensorId> read;
  for (const OperandSource& source : arrangement.sources) read.insert(source.tensor);
  const auto is_unneeded = [&](TensorId id) {
    const auto is_ours = [&](NodeId reader) { return ours.contains(reader); };
    const auto is_mask = [&](const MaskStep& step) {
      return step.tensor == context.graph.tensor_name(id);
    };
    return id == kAbsent || (!context.kept[id] && !read.contains(id) &&
                             std::ranges::none_of(layer.binding.mask, is_mask) &&
                             std::ranges::all_of(context.readers(id), is_ours));
  };
  for (const OperandSource& source : std::span(arrangement.sources).first(3)) {
    for (const NodeId id : source.passed) {
      const Node& node = context.graph.nodes[id];
      const bool is_here = node.owner == context.graph.nodes[layer.node].owner;
      if (is_here && std::ranges::all_of(node.outputs, is_unneeded)) ours.insert(id);
    }
  }
}

Layer attention_layer(FusionContext& context, const FoundAttention& found,
                      const Arrangement& arrangement) {
  const Graph& graph = context.graph;
  const auto bound = [&](size_t operand) {
    const OperandSource& source = arrangement.sources.at(operand);
    context.kept[source.tensor] = true;
    BoundTensor result = source.bound;
    result.offset = source.placement.offset;
    return result;
  };
  Layer layer{.node = found.nodes.first_product,
              .workload = Attention(arrangement.fields),
              .output = arrangement.sources.back().tensor};
  layer.binding = {.name = graph.nodes[layer.node].name,
                   .op = graph.nodes[layer.node].op,
                   .output = bound(3),
                   .second_product = graph.nodes[found.nodes.second_product].name,
                   .query = bound(0),
                   .key = bound(1),
                   .value = bound(2),
                   .mask = found.changes.steps};
  std::set<NodeId> ours = core_nodes(found.nodes);
  ours.insert(arrangement.sources.back().passed.begin(), arrangement.sources.back().passed.end());
  absorb_views(context, arrangement, layer, ours);
  for (const NodeId id : ours) {
    context.claimed[id] = true;
    if (id == layer.node) continue;
    layer.absorbed.push_back(id);
    layer.binding.absorbs.push_back(graph.nodes[id].name);
  }
  return layer;
}

}  // namespace

std::vector<FoundAttention> claim_attentions(FusionContext& context, const ImportOptions& options) {
  MaskPatterns patterns(context.shaped);
  std::vector<FoundAttention> all;
  for (NodeId id = 0; id < std::ssize(context.graph.nodes); ++id) {
    if (context.graph.nodes[id].op != "Softmax") continue;
    const std::optional<AttentionNodes> nodes = match_attention(context, id);
    if (!nodes) continue;
    const std::optional<Precision> precision = attention_precision(context, *nodes, options);
    const std::optional<ScoreChanges> changes = read_score_changes(context, patterns, *nodes);
    if (!precision || !changes) continue;
    FoundAttention found{*nodes, *changes, *precision};
    // Whatever the other layers take, it can still run on copies of its operands.
    if (!arrange_attention(context, {}, found, false)) continue;
    for (const NodeId inner : core_nodes(*nodes)) context.claimed[inner] = true;
    all.push_back(std::move(found));
  }
  return all;
}

void add_attention_layers(FusionContext& context, const std::vector<FoundAttention>& found,
                          std::vector<Layer>& layers) {
  MergedColumns merged;
  for (const Layer& layer : layers) {
    if (layer.output != kAbsent) continue;
    for (const Layer& part : layer.parts) merged[part.output] = &layer;
  }
  std::vector<Layer> added;
  for (const FoundAttention& each : found) {
    std::optional<Arrangement> arrangement = arrange_attention(context, merged, each, true);
    if (!arrangement) arrangement = arrange_attention(context, {}, each, false);
    added.push_back(attention_layer(context, each, arrangement.value()));
  }
  std::ranges::move(added, std::back_inserter(layers));
}

}  // namespace hone
