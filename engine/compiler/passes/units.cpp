#include "engine/compiler/passes/units.h"

#include <algorithm>
#include <set>

#include "engine/compiler/lowering/layers.h"

namespace hone::engine {

namespace {

/// The graph's own order, but for the constants of layers with several outputs, which come first.
std::vector<NodeId> running_order(const Model& model) {
  const Graph& graph = model.graph;
  std::vector<TensorId> pending;
  for (const Layer& layer : model.fused.layers) {
    if (layer.outputs().size() == 1) continue;
    for (const TensorId id : layer_inputs(model, layer)) {
      if (id != kAbsent && model.shaped.info(id).constant) pending.push_back(id);
    }
  }
  std::vector<bool> is_early(graph.nodes.size());
  while (!pending.empty()) {
    const TensorId id = pending.back();
    pending.pop_back();
    if (id == kAbsent || !model.shaped.info(id).constant || is_source(model, id)) continue;
    const NodeId producer = graph.tensors[id].producer;
    if (is_early[producer]) continue;
    is_early[producer] = true;
    for (const auto* read : {&graph.nodes[producer].inputs, &graph.nodes[producer].captures}) {
      pending.insert(pending.end(), read->begin(), read->end());
    }
  }
  std::vector<NodeId> nodes = graph.bodies[0].nodes;
  std::stable_partition(nodes.begin(), nodes.end(), [&](NodeId id) { return is_early[id]; });
  return nodes;
}

/// By the nodes that give their outputs. Null for all but a layer's first.
std::map<NodeId, const Layer*> layers_by_node(const Model& model,
                                              const std::vector<NodeId>& nodes) {
  std::map<NodeId, const Layer*> giving, first;
  for (const Layer& layer : model.fused.layers) {
    for (const TensorId id : layer.outputs()) giving[model.graph.tensors[id].producer] = &layer;
  }
  std::set<const Layer*> seen;
  for (const NodeId id : nodes) {
    const auto found = giving.find(id);
    if (found != giving.end())
      first[id] = seen.insert(found->second).second ? found->second : nullptr;
  }
  return first;
}

}  // namespace

bool is_source(const Model& model, TensorId id) {
  const NodeId producer = model.graph.tensors[id].producer;
  return producer == kAbsent || model.shaped.info(id).has_values() ||
         model.graph.nodes[producer].is({"Constant", "darknet.DenseWeights"});
}

std::vector<Unit> needed_units(const Model& model) {
  const std::vector<NodeId> nodes = running_order(model);
  const std::map<NodeId, const Layer*> ending_at = layers_by_node(model, nodes);
  std::vector<bool> needed(model.graph.tensors.size());
  for (const TensorId id : model.outputs) needed[id] = true;
  std::vector<Unit> units;
  for (auto id = nodes.rbegin(); id != nodes.rend(); ++id) {
    const Node& node = model.graph.nodes[*id];
    Unit unit{.node = &node, .inputs = node.inputs, .outputs = node.outputs};
    if (const auto found = ending_at.find(*id); found != ending_at.end()) {
      unit.layer = found->second;
      if (unit.layer == nullptr) continue;
      unit.outputs = unit.layer->outputs();
    }
    std::erase_if(unit.outputs, [&](TensorId output) {
      return output == kAbsent || !needed[output] || is_source(model, output);
    });
    if (unit.outputs.empty()) continue;
    unit.inputs.insert(unit.inputs.end(), node.captures.begin(), node.captures.end());
    if (node.op == "CastLike") unit.inputs.resize(1);
    if (unit.layer != nullptr) {
      unit.node = &model.graph.nodes[unit.layer->node];
      unit.inputs = layer_inputs(model, *unit.layer);
    }
    std::erase(unit.inputs, kAbsent);
    for (const TensorId input : unit.inputs) needed[input] = true;
    units.push_back(std::move(unit));
  }
  std::ranges::reverse(units);
  return units;
}

}  // namespace hone::engine
