// Absorbs the nodes after a layer, one at a time, for as long as the kernel can compute them.
#include <algorithm>

#include "graph/fusion/activation.h"
#include "graph/fusion/masks.h"
#include "graph/fusion/requantisation.h"
#include "graph/shapes/call.h"

namespace hone {
namespace {

constexpr size_t kMostAbsorbed = 64;

/// How far the roundings that a kernel leaves out may move an 8-bit result, in steps of that.
constexpr double kMostDriftSteps = 2;

/// A layer with its epilogue so far. A step that fails may leave it in any state, so steps are
/// tried on a copy.
class Epilogue {
 public:
  Epilogue(const FusionContext& context, Draft start)
      : draft(std::move(start)), context_(&context) {
    draft.output = layer().output(0);
    const size_t rank = shape().size();
    if (draft.convolves()) {
      order_ = rank == 3 ? "ncw" : "nchw";
      channel_axis_ = 1;
    } else {
      order_ = draft.dense.batch > 1 ? "bmn" : "mn";
      if (rank > 0 && shape().back() == draft.dense.n) channel_axis_ = rank - 1;
    }
  }

  Draft draft;

  /// What the layer's own operator does after its sum.
  void add_own_steps() {
    const Node& node = layer();
    const float alpha = node.real("alpha", 1), beta = node.real("beta", 1);
    if (alpha != 1) multiply({FoldOp::kMultiply, "", alpha});
    const TensorId bias = node.input(draft.op->bias);
    if (bias != kAbsent && beta != 0) {
      const bool per_channel =
          draft.convolves() || is_per_channel(info(bias).shape.value_or(Shape{}));
      if (per_channel && info(bias).is_foldable()) {
        add({FoldOp::kAdd, name(bias), draft.op->integer ? alpha : beta});
        if (draft.op->integer) {
          for (const BoundTensor* operand : {&draft.binding.input, &draft.binding.weights}) {
            draft.binding.bias.push_back({FoldOp::kMultiply, operand->scale});
          }
        }
      } else {
        add_bias_as_residual(bias, beta);
      }
      // It is the node's own operand, so it cannot be left to a node of its own.
      if (narrows() && (has_extreme_value(*context_, bias, FoldOp::kAdd) ||
                        (draft.residual == bias && may_be_masked(*context_, bias, draft.output)))) {
        draft.fields.output_type = ElementType::kF32;
      }
    }
    if (draft.quantised) draft.fields.output_type = float_type();
    if (!draft.op->integer) return;
    if (draft.quantised && type() == DataType::kInt32) draft.fields.output_type = ElementType::kI32;
    set_quantised_output(node, draft.op->output_slots);
  }

  /// Absorbs the next node or nodes, if it can.
  bool advance() {
    if (!is_float(type()) && type() != DataType::kUnknown) return false;
    if (draft.absorbed.size() >= kMostAbsorbed) return false;
    if (const auto activation = find_activation(*context_, draft.node, draft.output)) {
      if (!draft.takes_activations) return false;
      draft.absorbed.insert(draft.absorbed.end(), activation->nodes.begin(),
                            activation->nodes.end());
      draft.output = activation->output;
      drift_ *= steepest_slope(activation->step);
      return end_affine_run(activation->step) && computed();
    }
    const NodeId id = context_->only_reader(draft.output);
    if (!context_->is_free(id, draft.node) || !absorb(context_->graph.nodes[id])) return false;
    draft.absorbed.push_back(id);
    draft.output = context_->graph.nodes[id].output(0);
    return draft.fields.epilogue.size() <= kMaxEpilogueSteps;
  }

  /// Goes on past the Q and DQ that quantisers put between a layer and what follows it, to the next
  /// Q. The pair becomes a clip to its range.
  bool pass_requantisation() {
    const Node& quantiser = *context_->producer(draft.output);
    const NodeId id = context_->only_reader(draft.output);
    if (quantiser.op != "QuantizeLinear" || draft.residual != kAbsent) return false;
    if (!context_->is_free(id, draft.node)) return false;
    const Node& dequantiser = context_->graph.nodes[id];
    const std::optional<QuantisedRange> range = quantised_range(*context_, quantiser);
    if (!range || dequantiser.op != "DequantizeLinear" ||
        !same_value(quantiser.input(1), dequantiser.input(1)) ||
        !same_value(quantiser.input(2), dequantiser.input(2))) {
      return false;
    }
    draft.absorbed.push_back(id);
    draft.output = dequantiser.output(0);
    draft.fields.zero_points.output = false;
    draft.binding.output = {};
    std::vector<EpilogueStep>& steps = draft.fields.epilogue;
    const auto clip_at = std::ssize(steps);
    drift_ += range->step / 2;
    if (!end_affine_run({StepKind::kClip, range->low, range->high})) return false;
    while (context_->producer(draft.output)->op != "QuantizeLinear") {
      if (!advance()) return false;
    }
    const auto last = quantised_range(*context_, *context_->producer(draft.output));
    if (!last || !(drift_ <= kMostDriftSteps * last->step)) return false;
    if (const auto clip = needed_clip(*range, std::span(steps).subspan(clip_at + 1), *last)) {
      steps[clip_at] = *clip;
    } else {
      steps.erase(steps.begin() + clip_at);
      run_start_ = steps.size();
    }
    return may_end();
  }

  /// Whether the layer may end here. A trailing rearrangement is absorbed only if it saves a
  /// conversion.
  bool may_end() const {
    if (!draft.convolves()) return !idle_;
    return layout_of(order_) && (!idle_ || (layout_of(order_) == context_->layout && turned_));
  }

  void finish() {
    draft.binding.output.tensor = name(draft.output);
    draft.binding.output.order = order_;
  }

 private:
  const Node& layer() const { return context_->graph.nodes[draft.node]; }
  const TensorInfo& info(TensorId id) const { return context_->info(id); }
  std::string name(TensorId id) const { return context_->graph.tensor_name(id); }
  const Shape& shape() const { return *info(draft.output).shape; }
  DataType type() const { return info(draft.output).type; }

  ElementType float_type() const {
    if (type() == DataType::kFloat16) return ElementType::kF16;
    return type() == DataType::kBfloat16 ? ElementType::kBf16 : ElementType::kF32;
  }

  bool same_value(TensorId left, TensorId right) const {
    return left == right || (info(left).uniform_value() &&
                             info(left).uniform_value() == info(right).uniform_value());
  }

  bool computed() {
    idle_ = turned_ = false;
    return true;
  }

  bool is_per_channel(const Shape& operand) const {
    if (operand.size() > shape().size()) return false;
    for (size_t i = 0; i < operand.size(); ++i) {
      if (operand[i] != 1 && channel_axis_ != shape().size() - operand.size() + i) return false;
    }
    return true;
  }

  // A run of per-channel steps is one multiplication and then one addition, and a kernel has one
  // `scale` and one `bias`. The first run's factor costs nothing where it goes into the weights.
  bool in_affine_run(StepKind kind) const {
    const auto run = std::span(draft.fields.epilogue).subspan(run_start_);
    return std::ranges::count(run, kind, &EpilogueStep::kind) > 0;
  }

  bool multiply(const FoldStep& step) {
    LinearFields& fields = draft.fields;
    if (run_start_ == 0 && draft.quantised) {
      draft.binding.sum_scale.push_back(step);
    } else if (run_start_ == 0 && fields.constant_weights && !context_->keeps_weights) {
      draft.binding.weights_factor.push_back(step);
    } else {
      if (!in_affine_run(StepKind::kScale)) {
        if (fields.has_step(StepKind::kScale)) return false;
        fields.epilogue.insert(fields.epilogue.begin() + run_start_, {StepKind::kScale});
      }
      draft.binding.scale.push_back(step);
    }
    if (in_affine_run(StepKind::kBias)) draft.binding.bias.push_back(step);
    return true;
  }

  bool add(const FoldStep& step) {
    if (!in_affine_run(StepKind::kBias)) {
      if (draft.fields.has_step(StepKind::kBias)) return false;
      draft.fields.epilogue.push_back({StepKind::kBias});
    }
    draft.binding.bias.push_back(step);
    return true;
  }

  bool end_affine_run(const EpilogueStep& step) {
    draft.fields.epilogue.push_back(step);
    run_start_ = draft.fields.epilogue.size();
    return run_start_ <= kMaxEpilogueSteps;
  }

  bool add_residual(TensorId tensor) {
    if (draft.residual != kAbsent) return false;
    draft.residual = tensor;
    draft.binding.residual = {.tensor = name(tensor), .order = order_};
    return end_affine_run({StepKind::kResidual});
  }

  void add_bias_as_residual(TensorId bias, float beta) {
    if (draft.op->integer) {
      throw SkipLayer(
          "its bias is not a constant for each output channel; quantise the model in the QDQ "
          "format");
    }
    add_residual(bias);
    residual_is_prepared_ = beta != 1 || info(bias).shape != shape();
    if (residual_is_prepared_) {
      draft.notices.emplace_back(
          "its bias or C is bound as the residual, and must first be scaled and expanded");
    }
  }

  /// `gain` is empty if the file does not say how much a step multiplies by.
  void amplify_drift(std::optional<Scalar> gain) {
    if (drift_ != 0) drift_ *= static_cast<double>(std::abs(gain.value_or(HUGE_VAL)));
  }

  bool absorb(const Node& node) {
    if (node.is({"Add", "Sub", "Mul", "Div", "Sum", "darknet.Shortcut"}))
      return absorb_arithmetic(node) && computed();
    if (node.input(0) != draft.output) return false;
    if (node.op == "BatchNormalization") return absorb_batch_norm(node) && computed();
    if (node.op == "QuantizeLinear") return absorb_quantiser(node) && computed();
    idle_ = true;
    if (node.op == "Transpose") return absorb_transpose(node);
    if (node.op == "Dropout") return !context_->may_be_nonzero(node.input(2));
    if (node.is({"Cast", "CastLike"})) return info(node.output(0)).type == type();
    return is_view(node) && absorb_view(node);
  }

  /// Whether the kernel's 16 bits hold less than the graph's type does.
  bool narrows() const {
    const Precision precision = draft.fields.precision;
    return (precision == Precision::kFp16 && type() != DataType::kFloat16) ||
           (precision == Precision::kBf16 && type() == DataType::kFloat);
  }

  bool absorb_arithmetic(const Node& node) {
    if (node.inputs.size() != 2 || node.inputs[0] == node.inputs[1]) return false;
    const bool first = node.inputs[0] == draft.output;
    const TensorId other = node.inputs[first ? 1 : 0];
    if (!info(other).has_shape() || info(node.output(0)).shape != shape()) return false;
    const Shape operand = aligned_operand(node, *info(other).shape, shape().size());
    const bool adds = node.is({"Add", "Sum", "darknet.Shortcut"});
    const FoldOp op = node.op == "Mul"   ? FoldOp::kMultiply
                      : node.op == "Div" ? FoldOp::kDivide
                                         : FoldOp::kAdd;
    if (has_extreme_value(*context_, other, op)) return false;
    if (!info(other).is_foldable() || !is_per_channel(operand)) {
      if (narrows() && may_be_masked(*context_, other, node.output(0))) return false;
      const bool in_our_order = !draft.convolves() || layout_of(order_);
      return adds && product(operand) == product(shape()) && in_our_order && add_residual(other);
    }
    if (adds) return add({FoldOp::kAdd, name(other)});
    if (op != FoldOp::kAdd) {
      const std::optional<Scalar> value = info(other).uniform_value();
      amplify_drift(value && op == FoldOp::kDivide ? 1 / *value : value);
      return (first || op == FoldOp::kMultiply) && multiply({op, name(other)});
    }
    if (first) return add({FoldOp::kAdd, name(other), -1});
    return multiply({FoldOp::kMultiply, "", -1}) && add({FoldOp::kAdd, name(other)});
  }

  bool absorb_batch_norm(const Node& node) {
    if (channel_axis_ != 1 || node.integer("training_mode", 0) != 0) return false;
    const float epsilon = node.real("epsilon", 1e-5F);
    const auto& variances = info(node.input(4)).values;
    if (variances && std::ranges::count(*variances, -epsilon) != 0) return false;
    amplify_drift(std::nullopt);
    for (size_t slot = 1; slot <= 4; ++slot) {
      const TensorInfo& parameter = info(node.input(slot));
      if (!parameter.is_foldable() || !parameter.shape || product(*parameter.shape) != shape()[1]) {
        return false;
      }
    }
    return add({FoldOp::kAdd, name(node.input(3)), -1}) &&
           multiply({FoldOp::kDivideByRoot, name(node.input(4)), epsilon}) &&
           multiply({FoldOp::kMultiply, name(node.input(1))}) &&
           add({FoldOp::kAdd, name(node.input(2))});
  }

  bool absorb_transpose(const Node& node) {
    if (!draft.convolves() || reshaped_ || shape().size() != order_.size()) return false;
    order_ = order_after(node, order_);
    channel_axis_ = order_.find('c');
    turned_ = !turned_;
    return true;
  }

  /// A change of shape that leaves the channels an axis of their own.
  bool absorb_view(const Node& node) {
    const Shape& result = *info(node.output(0)).shape;
    if (result == shape()) return true;
    if (!channel_axis_ || product(result) != product(shape())) return false;
    const Dim before = product(part(shape(), 0, *channel_axis_));
    for (size_t axis = result.size(); axis-- > 0;) {
      if (result[axis] != shape()[*channel_axis_] || product(part(result, 0, axis)) != before)
        continue;
      channel_axis_ = axis;
      reshaped_ = true;
      turned_ = false;
      return true;
    }
    return false;
  }

  bool absorb_quantiser(const Node& node) {
    const DataType result = info(node.output(0)).type;
    if (!draft.quantised || !context_->is_single_value(node.input(1))) return false;
    if (!context_->has_constant_scale(node) || residual_is_prepared_) return false;
    if (result != DataType::kInt8 && result != DataType::kUint8) return false;
    if (draft.residual != kAbsent) {
      // The kernel reads the residual in its output's type.
      const Node* source = context_->producer(draft.residual);
      if (source == nullptr || source->op != "DequantizeLinear") return false;
      if (!context_->has_constant_scale(*source)) return false;
      if (info(source->input(0)).type != result || !context_->is_single_value(source->input(1))) {
        return false;
      }
      draft.residual = source->input(0);
      draft.binding.residual.tensor = name(draft.residual);
      draft.binding.residual.scale = name(source->input(1));
      draft.binding.residual.zero_point = name(source->input(2));
      draft.fields.zero_points.output = context_->may_be_nonzero(source->input(2));
    }
    set_quantised_output(node, {1, 2});
    return true;
  }

  void set_quantised_output(const Node& node, QuantisationSlots slots) {
    if (node.input(slots.scale) == kAbsent) return;
    draft.binding.output.scale = name(node.input(slots.scale));
    draft.binding.output.zero_point = name(node.input(slots.zero_point));
    if (!draft.quantised) return;
    const bool is_signed = info(node.output(0)).type == DataType::kInt8;
    draft.fields.output_type = is_signed ? ElementType::kI8 : ElementType::kU8;
    draft.fields.zero_points.output |= context_->may_be_nonzero(node.input(slots.zero_point));
  }

  const FusionContext* context_;
  std::string order_;
  std::optional<size_t> channel_axis_;
  double drift_ = 0;  ///< How far the roundings that were left out may have moved a value.
  bool residual_is_prepared_ = false;  ///< It is the layer's own bias, once scaled and expanded.
  size_t run_start_ = 0;               ///< Where the steps of the open per-channel run begin.
  bool reshaped_ = false;              ///< The tensor's axes are no longer those of `order_`.
  bool idle_ = false;                  ///< The last nodes only rearranged the values,
  bool turned_ = false;                ///< and changed their order.
};

}  // namespace

void fuse_epilogue(const FusionContext& context, Draft& draft) {
  Epilogue accepted(context, std::move(draft));
  accepted.add_own_steps();
  for (Epilogue next = accepted; next.advance();) {
    if (next.may_end()) accepted = next;
  }
  bool rounds_once = false;
  for (Epilogue next = accepted; next.pass_requantisation(); rounds_once = true) accepted = next;
  if (rounds_once) {
    accepted.draft.notices.emplace_back(
        "the kernel rounds to 8 bits once, where the model also rounds between the fused nodes");
  }
  accepted.finish();
  draft = std::move(accepted.draft);
}

}  // namespace hone
