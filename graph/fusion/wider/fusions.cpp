#include "graph/fusion/wider/fusions.h"

#include <algorithm>
#include <set>

#include "common/error.h"

namespace hone {
namespace {

/// A fused kernel takes no size at run time but the number of images.
bool only_first_axes_vary(const ImportOptions& options) {
  for (const RangedInput& input : options.ranged_inputs) {
    for (const std::vector<ExtentRange>& shape : input.shapes) {
      for (size_t axis = 1; axis < shape.size(); ++axis) {
        if (!shape[axis].is_single()) return false;
      }
    }
  }
  return true;
}

std::vector<NodeId> nodes_of(const Layer& layer) {
  std::vector<NodeId> nodes = layer.absorbed;
  nodes.push_back(layer.node);
  return nodes;
}

/// A kernel's operands may not interleave, as two parts of one join do.
bool has_operands_in_one_join(const Fusion& fusion, const std::vector<Join>& joins) {
  std::vector<TensorId> operands = fusion.layer.outputs();
  operands.insert(operands.end(), {fusion.layer.input, fusion.layer.residual});
  return std::ranges::any_of(joins, [&](const Join& join) {
    const auto held = std::ranges::count_if(operands, [&](TensorId id) {
      return std::ranges::count(join.parts, id, &Join::Part::tensor) != 0;
    });
    return held + (join.whole == fusion.joined_into ? 1 : 0) > 1;
  });
}

void put_in_place(const Fusion& fusion, FusedGraph& fused) {
  const std::vector<TensorId> outputs = fusion.layer.outputs();
  std::erase_if(fused.layers,
                [&](const Layer& layer) { return std::ranges::count(outputs, layer.output) != 0; });
  fused.layers.push_back(fusion.layer);
  if (fusion.joined_into == kAbsent) return;
  std::ranges::find(fused.joins, fusion.joined_into, &Join::whole)
      ->parts.push_back({fusion.layer.output, fusion.first_channel});
}

}  // namespace

void absorb(const Graph& graph, const std::vector<NodeId>& nodes, Layer& layer) {
  for (const NodeId id : nodes) {
    layer.absorbed.push_back(id);
    layer.binding.absorbs.push_back(graph.nodes[id].name);
  }
}

LayerMap::LayerMap(const FusionContext& its_context, const FusedGraph& its_layers)
    : context(its_context), fused(its_layers) {
  for (const Layer& layer : fused.layers) {
    const auto* linear = layer.workload.as<Linear>();
    if (linear == nullptr || linear->precision == Precision::kInt8 || !linear->constant_weights ||
        !layer.parts.empty() || context.graph.nodes[layer.node].owner != 0) {
      continue;
    }
    plain.push_back(&layer);
    writers_[layer.output] = &layer;
  }
}

const Layer* LayerMap::writer_of(TensorId id) const {
  const auto found = writers_.find(id);
  return found == writers_.end() ? nullptr : found->second;
}

bool LayerMap::is_passed_on(TensorId id) const {
  return !context.graph.tensors[id].is_output && context.readers(id).size() == 1;
}

TensorId LayerMap::after_views(TensorId id) const {
  while (is_passed_on(id)) {
    const Node& reader = context.graph.nodes[context.readers(id).front()];
    if (!is_view(reader) || reader.input(0) != id) break;
    id = reader.output(0);
  }
  return id;
}

bool LayerMap::is_stored(TensorId id) const {
  return context.kept[id] || context.kept[after_views(id)] || context.readers(id).size() > 1;
}

std::vector<Fusion> find_fusions(const FusionContext& context, const ImportOptions& options,
                                 const FusedGraph& fused) {
  if (context.layout != Layout::kNhwc || !only_first_axes_vary(options)) return {};
  const LayerMap map(context, fused);
  std::vector<Fusion> fusions;
  const auto add = [&](const auto& find) {
    try {
      std::optional<Fusion> found = find();
      if (found && !has_operands_in_one_join(*found, fused.joins))
        fusions.push_back(std::move(*found));
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::kBadInput) throw;
    }
  };
  for (const NodeId id : context.graph.bodies[0].nodes) {
    if (context.graph.nodes[id].op == "Mul") add([&] { return fuse_squeeze_excite(map, id); });
  }
  std::vector<bool> spoken_for(context.graph.nodes.size());
  for (const Fusion& fusion : fusions) {
    for (const NodeId id : nodes_of(fusion.layer)) spoken_for[id] = true;
  }
  for (const Layer* layer : map.plain) {
    add([&] { return fuse_separable(map, *layer); });
    add([&] { return fuse_shortcut(map, *layer); });
    add([&] { return fuse_edges(map, *layer, spoken_for); });
  }
  return fusions;
}

bool take_fusions(FusedGraph& fused, const std::function<double(const Fusion&)>& saved_us) {
  std::vector<std::pair<double, const Fusion*>> worthwhile;
  for (const Fusion& fusion : fused.fusions) {
    if (const double saved = saved_us(fusion); saved > 0) worthwhile.emplace_back(saved, &fusion);
  }
  std::ranges::stable_sort(worthwhile, std::greater(), &std::pair<double, const Fusion*>::first);
  std::set<NodeId> taken;
  for (const auto& [saved, fusion] : worthwhile) {
    const std::vector<NodeId> nodes = nodes_of(fusion->layer);
    if (std::ranges::any_of(nodes, [&](NodeId id) { return taken.contains(id); })) continue;
    taken.insert(nodes.begin(), nodes.end());
    put_in_place(*fusion, fused);
  }
  return !taken.empty();
}

}  // namespace hone
