#include "graph/fusion/norms/norms.h"

#include <algorithm>

#include "graph/fusion/activation.h"
#include "graph/fusion/masks.h"
#include "graph/fusion/norms/found.h"
#include "graph/fusion/norms/stored_types.h"
#include "graph/shapes/call.h"

namespace hone {
namespace {

/// A norm, as it takes in the nodes before and after it.
class NormDraft {
 public:
  NormDraft(const FusionContext& context, const StoredTypes& types, const FoundNorm& found)
      : context_(context),
        types_(types),
        found_(found),
        layer_{.node = found.node, .input = found.input, .output = found.output},
        fields_{.kind = found.kind, .groups = found.groups, .epsilon = found.epsilon} {}

  /// With `in_fp32`, its tensors are float32 whatever the layers round it have. Throws SkipLayer.
  Layer finish(bool in_fp32) {
    if (info(layer_.input).constant) throw SkipLayer("its input is a constant, so it runs once");
    set_sizes();
    take_own_parameters();
    take_widening();
    while (fields_.epilogue.size() < kMaxEpilogueSteps && (take_activation() || take_next_node())) {
    }
    const std::optional<ElementType> given = types_.of(layer_.input),
                                     taken = types_.of(layer_.output);
    if (!given || !taken) throw SkipLayer("norms are tuned in float32, float16 and bfloat16");
    if (types_.is_part(layer_.input)) {
      throw SkipLayer("it reads some columns of a merged layer; the engine runs it untuned");
    }
    fields_.input_type = in_fp32 ? ElementType::kF32 : *given;
    fields_.output_type = in_fp32 ? ElementType::kF32 : *taken;
    absorb_inner_nodes();
    take_residual(in_fp32);
    bind();
    return std::move(layer_);
  }

 private:
  const TensorInfo& info(TensorId id) const { return context_.info(id); }
  const Shape& shape(TensorId id) const { return *info(id).shape; }
  const Node& node(NodeId id) const { return context_.graph.nodes[id]; }
  bool has_groups() const { return found_.kind == NormKind::kGroup; }
  bool is_ours(NodeId id) const { return ours_.contains(id); }

  void set_sizes() {
    const Shape& whole = shape(layer_.input);
    const size_t first = has_groups() ? 1 : found_.first_axis;
    const size_t end = has_groups() ? 2 : whole.size();
    fields_.samples = *product(part(whole, 0, first));
    fields_.channels = *product(part(whole, first, end));
    fields_.pixels = *product(part(whole, end, whole.size()));
  }

  /// Whether it is a constant with one value, or one for each channel, as it broadcasts.
  bool is_per_channel(TensorId id) const {
    const Shape& whole = shape(layer_.output);
    if (!info(id).is_foldable() || !info(id).has_shape() || shape(id).size() > whole.size())
      return false;
    Shape wanted(whole.size(), 1);
    for (size_t axis = 0; axis < whole.size(); ++axis) {
      if (has_groups() ? axis == 1 : axis >= found_.first_axis) wanted[axis] = whole[axis];
    }
    return product(shape(id)) == 1 ||
           joined(Shape(whole.size() - shape(id).size(), 1), shape(id)) == wanted;
  }

  void add_step(StepKind kind, TensorId constant) {
    if (!fields_.has_step(kind)) fields_.epilogue.push_back({kind});
    const bool adds = kind == StepKind::kBias;
    (adds ? layer_.binding.bias : layer_.binding.scale)
        .push_back({adds ? FoldOp::kAdd : FoldOp::kMultiply, context_.graph.tensor_name(constant)});
  }

  void take_own_parameters() {
    for (const auto& [kind, id] :
         {std::pair{StepKind::kScale, found_.scale}, {StepKind::kBias, found_.bias}}) {
      if (id == kAbsent) continue;
      if (!has_groups() && !is_per_channel(id)) {
        throw SkipLayer(
            "its scale and bias are not one value for each column; the engine runs it untuned");
      }
      add_step(kind, id);
    }
  }

  /// Models cast to float32 for the statistics, which a kernel takes in float32 anyway.
  void take_widening() {
    const NodeId id = context_.graph.tensors[layer_.input].producer;
    if (context_.is_free(id, layer_.node) && node(id).op == "Cast" &&
        info(layer_.input).type == DataType::kFloat && types_.of(node(id).input(0))) {
      layer_.input = node(id).input(0);
    }
  }

  bool take_activation() {
    const auto activation = find_activation(context_, layer_.node, layer_.output);
    if (!activation) return false;
    fields_.epilogue.push_back(activation->step);
    layer_.output = activation->output;
    return true;
  }

  bool take_next_node() {
    const NodeId id = context_.only_reader(layer_.output);
    if (!context_.is_free(id, layer_.node)) return false;
    const Node& next = node(id);
    if (next.opset < 7 || shape(next.output(0)) != shape(layer_.output)) return false;
    if (next.op == "Cast") {
      const DataType type = info(next.output(0)).type;
      if (type != info(layer_.output).type && type != info(layer_.input).type) return false;
    } else if (!take_constant(next)) {
      return false;
    }
    layer_.output = next.output(0);
    return true;
  }

  /// Factors come before terms, and both before an activation.
  bool take_constant(const Node& next) {
    const TensorId other = next.input(next.input(0) == layer_.output ? 1 : 0);
    const bool adds = next.op == "Add";
    const StepKind last =
        fields_.epilogue.empty() ? StepKind::kScale : fields_.epilogue.back().kind;
    if (!next.is({"Add", "Mul"}) ||
        (last != StepKind::kScale && !(adds && last == StepKind::kBias)) ||
        !is_per_channel(other) ||
        has_extreme_value(context_, other, adds ? FoldOp::kAdd : FoldOp::kMultiply)) {
      return false;
    }
    add_step(adds ? StepKind::kBias : StepKind::kScale, other);
    return true;
  }

  bool is_needed_outside(TensorId id) const {
    return context_.kept[id] ||
           !std::ranges::all_of(context_.readers(id), [&](NodeId each) { return is_ours(each); });
  }

  /// Those between the input and the output whose results nothing else needs.
  void absorb_inner_nodes() {
    std::vector pending{context_.graph.tensors[layer_.output].producer};
    while (!pending.empty()) {
      const NodeId id = pending.back();
      pending.pop_back();
      if (!ours_.insert(id).second) continue;
      for (const TensorId each : node(id).inputs) {
        if (each == kAbsent || each == layer_.input || info(each).constant) continue;
        const NodeId maker = context_.graph.tensors[each].producer;
        if (context_.is_free(maker, layer_.node) && !is_needed_outside(each))
          pending.push_back(maker);
      }
    }
  }

  /// Only of operands that are in memory anyway: any other Add fuses with what makes them.
  void take_residual(bool in_fp32) {
    const TensorId sum = layer_.input;
    const NodeId id = context_.graph.tensors[sum].producer;
    if (!context_.is_free(id, layer_.node)) return;
    const Node& add = node(id);
    const auto suits = [&](TensorId each) {
      return info(each).shape == info(sum).shape && !info(each).constant &&
             types_.is_stored(each) && !types_.is_part(each) &&
             types_.of(each) == types_.of(add.input(0));
    };
    if (add.op != "Add" || add.inputs.size() != 2 || !std::ranges::all_of(add.inputs, suits))
      return;
    const std::optional<ElementType> type = in_fp32 ? ElementType::kF32 : types_.of(add.input(0));
    const bool is_kept = is_needed_outside(sum);
    if (!type || (is_kept && type != fields_.input_type)) return;
    fields_.input_type = *type;
    fields_.residual = is_kept ? NormResidual::kKept : NormResidual::kAdded;
    layer_.input = add.input(0);
    layer_.residual = add.input(1);
    if (is_kept) layer_.sum = sum;
    ours_.insert(id);
  }

  BoundTensor bound(TensorId id) const {
    if (id == kAbsent) return {};
    const char* order = !has_groups() ? "" : shape(id).size() == 3 ? "ncw" : "nchw";
    return {.tensor = context_.graph.tensor_name(id), .order = order};
  }

  void bind() {
    try {
      layer_.workload = Norm(fields_);
    } catch (const Error& error) {
      throw SkipLayer(error.what());
    }
    TaskNode& binding = layer_.binding;
    binding.name = node(layer_.node).name;
    binding.op = node(layer_.node).op;
    binding.input = bound(layer_.input);
    binding.residual = bound(layer_.residual);
    binding.output = bound(layer_.output);
    binding.sum = bound(layer_.sum);
    for (const NodeId id : ours_) {
      if (id == layer_.node) continue;
      layer_.absorbed.push_back(id);
      binding.absorbs.push_back(node(id).name);
    }
  }

  const FusionContext& context_;
  const StoredTypes& types_;
  const FoundNorm& found_;
  Layer layer_;
  NormFields fields_;
  std::set<NodeId> ours_;
};

}  // namespace

void add_norm_layers(FusionContext& context, const ImportOptions& options, FusedGraph& fused) {
  StoredTypes types(context);
  for (const Layer& layer : fused.layers) types.add(layer);
  for (const Body& body : context.graph.bodies) {
    for (const NodeId id : body.nodes) {
      const Node& node = context.graph.nodes[id];
      if (context.claimed[id] || context.shaped.never_runs.contains(id)) continue;
      try {
        const std::optional<FoundNorm> found =
            is_norm_node(node) ? read_norm_node(context, id) : find_spelled_norm(context, id);
        if (!found) continue;
        const std::optional<Precision> asked = precision_of(options, node.name);
        const Layer& layer = fused.layers.emplace_back(
            NormDraft(context, types, *found)
                .finish(asked == Precision::kFp32 || asked == Precision::kTf32));
        context.claim(layer);
        for (const TensorId each : {layer.input, layer.residual}) {
          if (each != kAbsent) context.kept[each] = true;
        }
        types.add(layer);
      } catch (const SkipLayer& skip) {
        fused.skipped.push_back({node.name, skip.what()});
      } catch (const ShapeConflict& impossible) {
        fused.skipped.push_back({node.name, impossible.what()});
      }
    }
  }
}

}  // namespace hone
