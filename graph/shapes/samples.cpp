// Most operators cannot work along the samples' axis and also keep its extent at two batches, so
// comparing shapes proves most of it. The rest is in `works_along`.
#include "graph/shapes/samples.h"

#include <algorithm>

#include "graph/model/layer_ops.h"
#include "graph/shapes/call.h"
#include "graph/shapes/infer.h"
#include "graph/shapes/scalar_ops.h"

namespace hone {
namespace {

bool only_renames(const Node& node) {
  return node.is({"Reshape", "Flatten", "Squeeze", "Unsqueeze"});
}

/// Whether its operands line up with its result from the last axis.
bool broadcasts(const Node& node) {
  return find_scalar_op(node) != nullptr || node.is({"Identity",
                                                     "Cast",
                                                     "CastLike",
                                                     "Dropout",
                                                     "Sin",
                                                     "Cos",
                                                     "Tan",
                                                     "Atan",
                                                     "Elu",
                                                     "Selu",
                                                     "Celu",
                                                     "Softsign",
                                                     "ThresholdedRelu",
                                                     "Shrink",
                                                     "IsInf",
                                                     "darknet.Shortcut",
                                                     "Asin",
                                                     "Acos",
                                                     "Sinh",
                                                     "Cosh",
                                                     "Asinh",
                                                     "Acosh",
                                                     "Atanh",
                                                     "Log1p",
                                                     "Expm1",
                                                     "BitwiseAnd",
                                                     "BitwiseOr",
                                                     "BitwiseXor",
                                                     "BitwiseNot",
                                                     "BitShift",
                                                     "BitCast",
                                                     "SwiGLU",
                                                     "GeGLU"});
}

/// Whether its first axis counts images, and its other operands are parameters.
bool takes_images(const Node& node) {
  const LayerOp* layer = find_layer_op(node.op);
  return (layer != nullptr && layer->kind == LayerKind::kConv) ||
         node.is({"MaxPool", "AveragePool", "LpPool", "GlobalMaxPool", "GlobalAveragePool",
                  "GlobalLpPool", "LRN", "BatchNormalization", "InstanceNormalization",
                  "GroupNormalization", "DepthToSpace", "SpaceToDepth", "darknet.Reorg"});
}

/// Whether the input matters only through the shape or the type of the result.
bool only_shapes_result(const Node& node, size_t slot) {
  if (node.op == "ConstantOfShape") return true;
  if (node.op == "Resize") return slot == 3;
  return slot == 1 && node.is({"Reshape", "Expand", "Tile", "CastLike"});
}

class SampleTracker {
 public:
  SampleTracker(const ShapedGraph& exported, const ShapedGraph& now, Rebatch batch)
      : exported_(exported), now_(now), batch_(batch), places_(now.tensors.size()) {}

  std::vector<SamplePlace> run(const std::set<TensorId>& guessed) {
    const Graph& graph = *now_.graph;
    for (const TensorId id : graph.bodies[0].inputs) {
      if (!keeps_shape(id)) places_[id] = in_order(id).value_or(SamplePlace{SamplePlace::kSizes});
    }
    for (const NodeId id : graph.bodies[0].nodes) {
      const Node& node = graph.nodes[id];
      for (const TensorId output : node.outputs) {
        if (output == kAbsent) continue;
        const SamplePlace mixed{.kind = SamplePlace::kMixed, .mixer = id};
        try {
          const SamplePlace place = place_of(node, output).value_or(mixed);
          const bool unproven = guessed.contains(output) && place.kind != SamplePlace::kMixed;
          places_[output] = unproven ? mixed : place;
        } catch (const ShapeConflict&) {
          places_[output] = mixed;
        }
      }
    }
    return std::move(places_);
  }

 private:
  Shape shape(TensorId id) const { return now_.info(id).shape.value_or(Shape{}); }
  bool keeps_shape(TensorId id) const { return now_.info(id).shape == exported_.info(id).shape; }
  bool holds_samples(TensorId id) const {
    return id != kAbsent && places_[id].kind == SamplePlace::kSamples;
  }

  /// Each sample whole after the one before it, along the axis that grew.
  std::optional<SamplePlace> in_order(TensorId id) const {
    const std::optional<size_t> axis = grown_axis(exported_.info(id), now_.info(id), batch_);
    if (!axis || *shape(id)[*axis] % batch_.to != 0) return std::nullopt;
    return SamplePlace{SamplePlace::kSamples, *axis, *shape(id)[*axis] / batch_.to};
  }

  /// Empty if the node may mix the samples.
  std::optional<SamplePlace> place_of(const Node& node, TensorId output) const {
    const TensorInfo &before = exported_.info(output), &after = now_.info(output);
    const bool known = before.has_values() && after.has_values();
    if (known && keeps_shape(output) && *before.values == *after.values) return SamplePlace{};
    if (node.op == "darknet.DenseWeights" && keeps_shape(output)) return SamplePlace{};
    if (node.is({"Shape", "Size"}) && known) return SamplePlace{SamplePlace::kSizes};
    std::vector<size_t> batched;
    bool reads_sizes = false;
    for (size_t slot = 0; slot < node.inputs.size() + node.captures.size(); ++slot) {
      const TensorId id =
          slot < node.inputs.size() ? node.inputs[slot] : node.captures[slot - node.inputs.size()];
      if (id == kAbsent || (only_shapes_result(node, slot) && after.has_shape())) continue;
      if (places_[id].kind == SamplePlace::kMixed) return places_[id];
      reads_sizes |= places_[id].kind == SamplePlace::kSizes;
      if (holds_samples(id)) batched.push_back(slot);
    }
    if (reads_sizes) return known ? std::optional(SamplePlace{SamplePlace::kSizes}) : std::nullopt;
    if (batched.empty()) return keeps_shape(output) ? SamplePlace{} : repeated(node, output);
    if (!node.captures.empty()) return {};
    if (output != node.output(0) && !node.is({"Split", "TopK", "LayerNormalization"})) return {};
    return only_renames(node) ? viewed(node.input(0), output) : carried(node, batched, output);
  }

  /// A copy of a shared tensor for each sample, such as a class token.
  std::optional<SamplePlace> repeated(const Node& node, TensorId output) const {
    const std::optional<SamplePlace> place = in_order(output);
    if (!place || node.op == "ConstantOfShape") return place;
    const bool repeats = node.is({"Expand", "Tile"}) && is_level(node, 0, output, place->axis);
    return repeats ? place : std::nullopt;
  }

  /// Whether an operand that lines up with `output` has one value all along its `axis`.
  bool is_level(const Node& node, size_t slot, TensorId output, size_t axis) const {
    if (node.input(slot) == kAbsent) return true;
    const size_t rank = shape(output).size();
    Shape own = shape(node.input(slot));
    if (slot == 1 && broadcasts(node)) own = aligned_operand(node, own, rank);
    return own.size() < rank - axis || own[own.size() - (rank - axis)] == 1;
  }

  /// The elements keep their order, so the distance from one sample to the next stays.
  std::optional<SamplePlace> viewed(TensorId input, TensorId output) const {
    std::optional<SamplePlace> place = in_order(output);
    if (!place || !holds_samples(input)) return std::nullopt;
    const auto stride = [&](TensorId id, size_t axis) {
      return *product(part(shape(id), axis + 1, shape(id).size()));
    };
    const int64_t distance = places_[input].run * stride(input, places_[input].axis);
    const int64_t step = stride(output, place->axis);
    if (distance == 0 || step == 0 || distance % step != 0) return std::nullopt;
    if (place->run % (distance / step) != 0) return std::nullopt;
    place->run = distance / step;
    return place;
  }

  /// The operands in the slots `batched` hand their samples' axis on to the result.
  std::optional<SamplePlace> carried(const Node& node, const std::vector<size_t>& batched,
                                     TensorId output) const {
    std::optional<SamplePlace> place = in_order(output);
    if (!place) return std::nullopt;
    const TensorId first = node.input(batched[0]);
    place->run = places_[first].run;
    for (const size_t slot : batched) {
      const TensorId id = node.input(slot);
      const size_t axis = places_[id].axis;
      const bool agrees = places_[id].run == place->run &&
                          shape(id).size() - axis == shape(first).size() - places_[first].axis;
      if (!agrees || shape(id)[axis] != shape(output)[place->axis]) return std::nullopt;
      if (works_along(node, slot, axis)) return std::nullopt;
    }
    for (size_t slot = 0; slot < node.inputs.size(); ++slot) {
      const bool lines_up = broadcasts(node) || node.op == "Concat" ||
                            (node.op == "Gemm" && slot == 2) ||
                            node.is({"LayerNormalization", "RMSNormalization"});
      if (!lines_up || holds_samples(node.inputs[slot]) || only_shapes_result(node, slot)) continue;
      if (!is_level(node, slot, output, place->axis)) return std::nullopt;
    }
    return place;
  }

  /// Whether a result may depend on where along `axis` of this input it lies, or on other positions
  /// there, although the extent stays. True for an operator that is not known here.
  bool works_along(const Node& node, size_t slot, size_t axis) const {
    const size_t rank = shape(node.input(slot)).size();
    const auto own_axis = [&](int64_t fallback) {
      return normal_axis(node.integer("axis", fallback), rank);
    };
    if (broadcasts(node)) return slot > 0 && node.opset < 7 && rank != shape(node.input(0)).size();
    const auto all_hold_samples = [&] {
      return std::ranges::all_of(node.inputs, [&](TensorId id) { return holds_samples(id); });
    };
    if (node.op == "Concat") return false;
    if (node.op == "Gather") return slot == 0 && axis == own_axis(0);
    if (node.op == "GatherND") {
      return holds_samples(node.input(0)) || node.integer("batch_dims", 0) != 0 || axis + 1 == rank;
    }
    if (node.is({"ScatterElements", "Scatter"})) return axis == own_axis(0) || !all_hold_samples();
    if (node.op == "GridSample") return axis != 0 || !all_hold_samples();
    if (takes_images(node)) return slot != 0 || axis != 0 || node.integer("training_mode", 0) != 0;
    if (const LayerOp* layer = find_layer_op(node.op)) {
      return slot != 0 && slot != layer->weights && slot != layer->bias;
    }
    if (node.op == "GatherElements") {
      return axis == own_axis(0) ? holds_samples(node.input(0)) : !holds_samples(node.input(0));
    }
    if (slot != 0) return true;
    if (node.is({"Softmax", "LogSoftmax", "Hardmax"})) {
      return node.opset < 13 ? axis >= own_axis(1) : axis == own_axis(-1);
    }
    if (node.is({"LayerNormalization", "RMSNormalization"})) return axis >= own_axis(-1);
    if (node.is({"TopK", "LpNormalization"})) return axis == own_axis(-1);
    if (node.op == "LogCumSumExp") return axis == own_axis(0);
    if (node.is({"CumSum", "CumProd"})) {
      const std::optional<Scalar> stated = now_.info(node.input(1)).uniform_value();
      return !stated || axis == normal_axis(*to_dim(*stated), rank);
    }
    if (node.op == "Trilu") return axis + 2 >= rank;
    if (node.is({"QuantizeLinear", "DequantizeLinear"})) {
      const Shape scales = shape(node.input(1));
      return product(scales) != 1 && (scales.size() > 1 || axis == own_axis(1));
    }
    if (node.op == "Slice") return entry(node, {"steps", 4}, {"axes", 3}, axis, 1) != 1;
    if (node.op == "Pad") return entry(node, {"pads", 1}, {"axes", 3}, axis, 0) != 0;
    if (node.is({"Resize", "Upsample"})) {
      const size_t scales = node.inputs.size() == 2 ? 1 : 2;
      return node.text("coordinate_transformation_mode") == "tf_crop_and_resize" ||
             (node.text("keep_aspect_ratio_policy", "stretch") != "stretch" &&
              entry(node, {"sizes", 3}, {"axes", kNoSlot}, axis, 0) != 0) ||
             entry(node, {"scales", scales}, {"axes", kNoSlot}, axis, 1) != 1;
    }
    return !node.op.starts_with("Reduce") &&
           !node.is({"Transpose", "Split", "Expand", "Tile", "ArgMax", "ArgMin", "OneHot"});
  }

  /// A list that is an attribute in some opsets, and an input in others.
  struct List {
    std::string_view attribute;
    size_t slot;
  };

  std::optional<Values> values_of(const Node& node, List list) const {
    if (const TensorId id = node.input(list.slot); id != kAbsent) {
      return now_.info(id).has_values() ? std::optional(*now_.info(id).values) : std::nullopt;
    }
    const Attribute* found = node.find(list.attribute);
    if (found == nullptr) return Values{};
    if (found->reals.empty()) return Values(found->integers.begin(), found->integers.end());
    return Values(found->reals.begin(), found->reals.end());
  }

  /// What `list` says of an axis of the first input; empty if that is unknown.
  std::optional<Scalar> entry(const Node& node, List list, List named_axes, size_t axis,
                              Scalar unnamed) const {
    const std::optional<Values> values = values_of(node, list), axes = values_of(node, named_axes);
    if (!values || !axes) return std::nullopt;
    const size_t rank = shape(node.input(0)).size();
    for (size_t i = 0; i < std::min(values->size(), axes->empty() ? rank : axes->size()); ++i) {
      if ((axes->empty() ? i : normal_axis(*to_dim((*axes)[i]), rank)) == axis) return (*values)[i];
    }
    return unnamed;
  }

  const ShapedGraph &exported_, &now_;
  Rebatch batch_;
  std::vector<SamplePlace> places_;
};

}  // namespace

std::optional<size_t> grown_axis(const TensorInfo& before, const TensorInfo& now, Rebatch batch) {
  if (!before.has_shape() || !now.has_shape() || before.shape->size() != now.shape->size())
    return {};
  const auto [old_dim, new_dim] = std::ranges::mismatch(*before.shape, *now.shape);
  if (old_dim == before.shape->end()) return {};
  const bool alone = std::equal(old_dim + 1, before.shape->end(), new_dim + 1);
  if (!alone || *old_dim * batch.to != *new_dim * batch.from) return {};
  return old_dim - before.shape->begin();
}

std::vector<SamplePlace> place_samples(const ShapedGraph& exported, const ShapedGraph& now,
                                       Rebatch batch, const std::set<TensorId>& guessed) {
  return SampleTracker(exported, now, batch).run(guessed);
}

std::optional<std::string> batch_fault(const ShapedGraph& shaped, TensorId id) {
  if (!shaped.rebatch) return std::nullopt;
  const SamplePlace& place = shaped.samples[id];
  const auto [from, to] = *shaped.rebatch;
  const Shape shape = shaped.info(id).shape.value_or(Shape{});
  if (place.kind == SamplePlace::kShared) return std::nullopt;
  if (place.kind == SamplePlace::kSamples && shape[place.axis] == place.run * to) return {};
  const Graph& graph = *shaped.graph;
  const NodeId node = place.kind == SamplePlace::kMixed ? place.mixer : graph.tensors[id].producer;
  return fmt::format(
      "the model is exported for a batch of {0}, and {1} may not keep the samples of a batch of "
      "{2} apart; run it at a batch of {0}, or export it with a dynamic batch or one of {2}",
      from, node == kAbsent ? "an input's shape" : graph.nodes[node].label(), to);
}

}  // namespace hone
