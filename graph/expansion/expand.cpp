#include "graph/expansion/expand.h"

#include <algorithm>

#include "graph/expansion/expanders.h"
#include "graph/limits.h"
#include "graph/shapes/inputs.h"

namespace hone {
namespace {

using Expander = void (*)(Expansion& expansion);

/// Null for a node that stays as it is.
Expander expander_for(const Graph& graph, const Node& node, bool leaves_sizes_open) {
  if (node.outputs.empty()) return nullptr;
  if (is_quantised_operator(node)) return expand_quantised;
  if (leaves_sizes_open) {
    const bool can = is_transformer_operator(node) && !node.op.ends_with("GroupQueryAttention");
    return can ? expand_transformer_operator : nullptr;
  }
  if (node.op == "Einsum") return expand_einsum;
  if (node.is({"LSTM", "GRU", "RNN"})) return expand_recurrent;
  if (node.op == "If") return expand_if;
  if (node.op == "Scan" && node.opset >= 9) return expand_scan;
  if (node.is({"NegativeLogLikelihoodLoss", "SoftmaxCrossEntropyLoss"})) return expand_loss;
  if (is_transformer_operator(node)) return expand_transformer_operator;
  return is_dynamic_product(graph, node) ? expand_dynamic_product : nullptr;
}

/// Gives whether it expanded any. What it adds may need another round.
bool expand_once(Graph& graph, const ShapedGraph& shaped, bool leaves_sizes_open) {
  Rewrite rewrite(graph, shaped);
  rewrite.leaves_sizes_open = leaves_sizes_open;
  for (NodeId id = 0; id < std::ssize(graph.nodes); ++id) {
    const Expander expand = expander_for(graph, graph.nodes[id], leaves_sizes_open);
    if (expand == nullptr) continue;
    const size_t tensors = graph.tensors.size();
    try {
      Expansion expansion(rewrite, id);
      expand(expansion);
      rewrite.replace(id, expansion.finish());
    } catch (const ShapeConflict& reason) {
      graph.nodes[id].why_whole = reason.what();
      graph.tensors.resize(tensors);
    }
  }
  return rewrite.apply();
}

}  // namespace

void expand_nodes(Graph& graph, std::span<const InputShape> inputs, std::optional<int64_t> batch,
                  bool leaves_sizes_open) {
  const auto has_expander = [&](const Node& node) {
    return expander_for(graph, node, leaves_sizes_open) != nullptr;
  };
  for (int round = 0; round <= kMaxNesting && std::ranges::any_of(graph.nodes, has_expander);
       ++round) {
    // A model with a fixed batch is spelled out at that one, and then follows another as any does.
    const std::optional<Rebatch> rebatch = bind_inputs(graph, inputs, batch).rebatch;
    const ShapedGraph shaped = infer_shapes(graph, inputs, rebatch ? rebatch->from : batch);
    if (!expand_once(graph, shaped, leaves_sizes_open)) return;
  }
}

}  // namespace hone
