#include "graph/fusion/merging.h"

#include <algorithm>
#include <set>

#include "graph/fusion/attention/views.h"

namespace hone {
namespace {

/// Whether its result could be some columns of a wider one, with no copy for any reader.
bool could_be_part(const FusionContext& context, const Layer& layer) {
  const auto* dense = layer.workload.as<Dense>();
  if (dense == nullptr || !dense->constant_weights || context.keeps_weights) return false;
  if (dense->shape.batch != 1 && !dense->shape.weights_broadcast) return false;
  if (dense->precision == Precision::kInt8 || find_layer_op(layer.binding.op)->integer)
    return false;
  if (layer.residual != kAbsent || context.info(layer.input).constant) return false;
  if (dense->shape.n * element_bytes(dense->output_type) % kOperandAlignmentBytes != 0)
    return false;
  for (TensorId id = layer.output; !context.kept[id];) {
    const NodeId reader = context.only_reader(id);
    if (!context.is_free(reader, layer.node)) return true;
    const Node& node = context.graph.nodes[reader];
    if (!only_reshapes(context.shaped, node)) return true;
    id = node.output(0);
  }
  return false;
}

/// Whether a kernel multiplies its result by another's anyway, and could do its activation too.
bool is_gate(const FusionContext& context, const Layer& layer, const std::set<TensorId>& others) {
  const NodeId reader = context.only_reader(layer.output);
  if (!context.is_free(reader, layer.node) || layer.linear().has_step(StepKind::kScale))
    return false;
  const Node& node = context.graph.nodes[reader];
  const EpilogueSteps& steps = layer.linear().epilogue;
  const bool is_bias_first =
      !layer.linear().has_step(StepKind::kBias) || steps[0].kind == StepKind::kBias;
  return is_bias_first && node.op == "Mul" &&
         (others.contains(node.input(0)) || others.contains(node.input(1)));
}

/// Layers that may be merged have the same key.
std::string merging_key(const FusionContext& context, const Layer& layer) {
  const Dense& dense = *layer.workload.as<Dense>();
  return fmt::format("{} {} {} {} {} {} {} {}", context.graph.nodes[layer.node].owner, layer.input,
                     dense.shape.batch, dense.shape.m, dense.shape.k, dense.shape.input_km,
                     to_text(dense.precision), to_text(dense.output_type));
}

Layer merged_layer(const FusionContext& context, std::vector<Layer> parts) {
  const Dense first = *parts.front().workload.as<Dense>();
  LinearFields fields = first.fields();
  for (const Layer& part : parts) {
    if (!part.linear().epilogue.empty()) fields.epilogue = part.linear().epilogue;
  }
  Layer merged{.node = parts.front().node, .input = parts.front().input};
  TaskNode& binding = merged.binding;
  binding = {.name = parts.front().binding.name,
             .op = parts.front().binding.op,
             .input = parts.front().binding.input};
  DenseShape shape = first.shape;
  shape.n = 0;
  for (Layer& part : parts) {
    part.workload = part.linear().with(fields);
    part.binding.output.slice_of = binding.name;
    part.binding.output.first_channel = shape.n;
    shape.n += part.linear().output_channels();
    if (part.node != merged.node) merged.absorbed.push_back(part.node);
    merged.absorbed.insert(merged.absorbed.end(), part.absorbed.begin(), part.absorbed.end());
    binding.parts.push_back(part.binding);
  }
  for (const NodeId id : merged.absorbed) binding.absorbs.push_back(context.graph.nodes[id].name);
  merged.workload = Dense(shape, fields);
  merged.parts = std::move(parts);
  return merged;
}

/// One layer for both and their product, if only a Mul reads them and `gate` ends in activations.
std::optional<Layer> gated_layer(const FusionContext& context, Layer gate, const Layer& partner) {
  const NodeId id = context.only_reader(gate.output);
  if (!context.is_free(id, gate.node) || id != context.only_reader(partner.output)) return {};
  const Node& node = context.graph.nodes[id];
  const std::optional<Shape>& shape = context.info(node.output(0)).shape;
  if (node.op != "Mul" || !partner.linear().adds_bias_at_most() ||
      context.info(gate.output).shape != shape || context.info(partner.output).shape != shape ||
      gate.linear().output_channels() != partner.linear().output_channels()) {
    return std::nullopt;
  }
  LinearFields fields = gate.linear().fields();
  EpilogueSteps activations = fields.epilogue;
  const bool has_bias = !activations.empty() && activations.front().kind == StepKind::kBias;
  activations.erase(activations.begin(), activations.begin() + (has_bias ? 1 : 0));
  fields.epilogue.resize(has_bias ? 1 : 0);
  gate.workload = gate.linear().with(fields);
  try {
    Layer both = merged_layer(context, {gate, partner});
    fields = both.linear().fields();
    fields.epilogue.insert(fields.epilogue.end(), activations.begin(), activations.end());
    fields.epilogue.push_back({StepKind::kGate});
    both.workload = both.linear().with(fields);
    both.output = node.output(0);
    both.absorbed.push_back(id);
    both.binding.absorbs.push_back(node.name);
    both.binding.output = {.tensor = context.graph.tensor_name(both.output), .order = "mn"};
    for (TaskNode& part : both.binding.parts) part.output = {};
    return both;
  } catch (const Error&) {
    return std::nullopt;  // The workload's own rules say what a gate may follow.
  }
}

/// Takes those that it fuses out of the group.
void fuse_gates(FusionContext& context, std::vector<Layer*>& group) {
  std::map<NodeId, Layer*> by_reader;
  for (Layer* layer : group) {
    const auto [entry, is_first] = by_reader.emplace(context.only_reader(layer->output), layer);
    if (is_first || entry->first == kAbsent) continue;
    std::optional<Layer> both = gated_layer(context, *entry->second, *layer);
    if (!both) both = gated_layer(context, *layer, *entry->second);
    if (!both) continue;
    context.claim(*both);
    *entry->second = std::move(*both);
    layer->node = kAbsent;
  }
  std::erase_if(group,
                [](const Layer* each) { return each->node == kAbsent || !each->parts.empty(); });
}

/// Whether a dense layer can be as wide as all of these.
bool fit_together(const std::vector<Layer*>& group) {
  const Dense& first = *group.front()->workload.as<Dense>();
  DenseShape shape = first.shape;
  shape.n = 0;
  for (const Layer* layer : group) shape.n += layer->linear().output_channels();
  try {
    return Dense(shape, first.fields()).flops() > 0;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

void merge_products(FusionContext& context, std::vector<Layer>& layers,
                    const std::function<Layer(const Layer&)>& without_activation) {
  std::map<std::string, std::vector<Layer*>> groups;
  for (Layer& layer : layers) {
    if (could_be_part(context, layer)) groups[merging_key(context, layer)].push_back(&layer);
  }
  for (auto& entry : groups) {
    std::vector<Layer*>& group = entry.second;
    fuse_gates(context, group);
    std::set<TensorId> plain;
    for (const Layer* layer : group) {
      if (layer->linear().adds_bias_at_most()) plain.insert(layer->output);
    }
    std::erase_if(group, [&](const Layer* layer) {
      return !layer->linear().adds_bias_at_most() && !is_gate(context, *layer, plain);
    });
    if (group.size() < 2 || !fit_together(group)) continue;
    std::vector<Layer> parts;
    for (Layer* layer : group) {
      parts.push_back(layer->linear().adds_bias_at_most() ? *layer : without_activation(*layer));
      layer->node = kAbsent;
    }
    *group.front() = merged_layer(context, std::move(parts));
  }
  std::erase_if(layers, [](const Layer& layer) { return layer.node == kAbsent; });
}

}  // namespace hone
