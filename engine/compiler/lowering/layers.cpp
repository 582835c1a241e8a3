#include "engine/compiler/lowering/layers.h"

#include <algorithm>

#include "engine/compiler/lowering/attention.h"
#include "engine/compiler/lowering/fusions.h"
#include "engine/compiler/lowering/norms.h"
#include "graph/model/layer_ops.h"
#include "graph/shapes/call.h"
#include "ops/conv2d/conv2d.h"
#include "ops/dense/dense.h"
#include "ops/norm/norm.h"

namespace hone::engine {
namespace {

std::vector<std::string> parameter_names(const TaskNode& binding) {
  std::vector<std::string> names;
  for (const Fold* fold :
       {&binding.weights_factor, &binding.bias, &binding.scale, &binding.sum_scale}) {
    for (const FoldStep& step : *fold) names.push_back(step.tensor);
  }
  for (const BoundTensor* operand :
       {&binding.input, &binding.weights, &binding.output, &binding.residual}) {
    names.insert(names.end(), {operand->scale, operand->zero_point});
  }
  std::erase(names, "");
  return names;
}

View constant_view(Builder& build, const Value& value, std::string_view name) {
  if (!build.is_constant(value)) bad_input("\"{}\" must be a constant", name);
  return *build.stored(value).view();
}

std::map<std::string, View> parameter_views(Builder& build, const TaskNode& binding,
                                            const std::function<Value(TensorId)>& value_of) {
  std::map<std::string, View> views;
  for (const std::string& name : parameter_names(binding)) {
    views[name] = constant_view(build, value_of(build.plan.model->find_tensor(name)), name);
  }
  return views;
}

/// The letters of `layout` that `order` has too.
std::string kernel_order(Layout layout, std::string_view order) {
  std::string letters(to_text(layout));
  std::erase_if(letters, [&](char letter) { return order.find(letter) == std::string::npos; });
  return letters;
}

Integers leading_axes(const Value& matrices) {
  return {matrices.shape.begin(), matrices.shape.end() - std::min<size_t>(matrices.rank(), 2)};
}

class LayerLowering {
 public:
  LayerLowering(Builder& build, const Layer& layer, std::function<Value(TensorId)> value_of)
      : build_(build),
        model_(*build.plan.model),
        layer_(layer),
        workload_(layer.linear()),
        conv_(layer.workload.as<Conv2d>()),
        binding_(layer.binding),
        value_of_(std::move(value_of)),
        step_{.call = {.layer = &layer}} {}

  Value lower(const std::optional<Value>& place) {
    check_precision();
    const auto [input, weights] = conv_ != nullptr ? conv_operands() : dense_operands();
    const Value output =
        place ? build_.transposed(*place, axes_between(binding_.output.order, stored_order()))
              : build_.allocate(StorageKind::kScratch, data_type(workload_.output_type),
                                output_shape(stored_order()));
    add_argument(Linear::kOutput, output, workload_.output_type, workload_.output_pitch);
    add_argument(Linear::kInput, input, workload_.input_type, workload_.input_pitch);
    if (layer_.residual != kAbsent)
      add_argument(Linear::kResidual, residual(), workload_.output_type);
    if (!workload_.constant_weights)
      add_argument(Linear::kWeights, weights, workload_.weights_type);
    add_constants(weights);
    add_step();
    return place ? *place : as_modelled(output);
  }

  std::vector<Value> lower_merged() {
    const Value output =
        build_.allocate(StorageKind::kScratch, data_type(workload_.output_type),
                        {workload_.output_rows(), layer_.workload.as<Dense>()->columns()});
    add_argument(Linear::kOutput, output, workload_.output_type);
    add_argument(Linear::kInput, value_of_(layer_.input), workload_.input_type);
    std::vector<Value> results;
    for (const Layer& layer : layer_.parts) {
      LayerLowering part(build_, layer, value_of_);
      part.add_constants(part.dense_operands().second);
      step_.call.parts.push_back(std::move(part.step_.call));
      if (layer_.output != kAbsent) continue;
      results.push_back(part.as_modelled(build_.sliced(
          output, 1, layer.binding.output.first_channel, part.workload_.output_channels())));
    }
    add_step();
    return layer_.output == kAbsent ? results : std::vector{as_modelled(output)};
  }

  LayerCall as_stage() {
    if (layer_.residual != kAbsent)
      add_argument(Linear::kResidual, residual(), workload_.output_type);
    add_constants(conv_ != nullptr ? conv_weights() : dense_weights());
    return std::move(step_.call);
  }

 private:
  void add_constants(const Value& weights) {
    if (workload_.constant_weights) {
      step_.call.weights = constant_view(build_, weights, binding_.weights.tensor);
    }
    step_.call.parameters = parameter_views(build_, binding_, value_of_);
  }

  void add_step() {
    step_.role = StepRole::kLayer;
    step_.node = binding_.name;
    build_.plan.steps.push_back(std::move(step_));
  }

  const Node& node() const { return model_.graph.nodes[layer_.node]; }

  void check_precision() const {
    if (layer_.speed_estimate) {
      bad_input("int8 needs the scales of a quantised model; see examples/int8");
    }
    if (find_layer_op(node().op)->integer && workload_.precision != Precision::kInt8) {
      bad_input("it runs only in int8, on a GPU; quantise the model in the QDQ format");
    }
  }

  /// In the kernel's order of axes.
  std::pair<Value, Value> conv_operands() {
    const std::string& order = binding_.input.order;
    const Value input = build_.transposed(value_of_(layer_.input),
                                          axes_between(order, to_text(conv_->shape.input_layout)));
    return {input, conv_weights()};
  }

  Value conv_weights() {
    Value weights = value_of_(layer_.weights);
    if (workload_.constant_weights) weights = build_.stored(weights);
    if (!conv_->shape.transposed) {
      return build_.transposed(weights, axes_between(binding_.weights.order, "krsc"));
    }
    const ConvShape& conv = conv_->shape;
    weights = build_.transposed(weights, axes_between(binding_.weights.order, "ckrs"));
    weights = build_.reshaped(
        weights, {conv.groups, conv.c / conv.groups, conv.k / conv.groups, conv.r, conv.s});
    return build_.transposed(weights, {0, 2, 3, 4, 1});
  }

  Value dense_weights() {
    const DenseShape& dense = layer_.workload.as<Dense>()->shape;
    Value weights = value_of_(layer_.weights);
    if (workload_.constant_weights) weights = build_.stored(weights);
    if (binding_.weights.order.ends_with('n') && !dense.weights_kn) {
      Integers axes = all_axes(weights.rank());
      std::swap(axes[axes.size() - 1], axes[axes.size() - 2]);
      weights = build_.transposed(weights, axes);
    }
    return weights;
  }

  std::pair<Value, Value> dense_operands() {
    const DenseShape& dense = layer_.workload.as<Dense>()->shape;
    Value input = value_of_(layer_.input), weights = dense_weights();
    // An operand that is broadcast over only some of the batch axes is expanded.
    const Integers own = leading_axes(weights), others = leading_axes(input);
    const auto expanded = [&](const Value& matrices, size_t unbatched) {
      Integers shape =
          extents_of(broadcast({own.begin(), own.end()}, {others.begin(), others.end()}));
      std::fill(shape.end() - std::min(unbatched, shape.size()), shape.end(), 1);
      shape.insert(shape.end(), matrices.shape.begin() + leading_axes(matrices).size(),
                   matrices.shape.end());
      return build_.broadcast_to(matrices, shape);
    };
    if (input.size() != (dense.input_broadcast ? 1 : dense.batch) * dense.m * dense.k) {
      input = expanded(input, 0);
    }
    if (weights.size() != (dense.weights_broadcast ? 1 : dense.batch) * dense.n * dense.k) {
      // The last batch axes, where the weights stay the same, have become rows.
      size_t rows = 0;
      while (!dense.input_km && rows < own.size() && own[own.size() - 1 - rows] == 1) ++rows;
      weights = expanded(weights, rows);
    }
    return {input, weights};
  }

  std::string stored_order() const {
    return kernel_order(conv_ != nullptr ? conv_->shape.output_layout : Layout::kNhwc,
                        binding_.output.order);
  }

  /// A convolution's, with its axes in this order.
  Integers output_shape(std::string_view order) const {
    if (conv_ == nullptr) return extents_of(*model_.shaped.info(node().output(0)).shape);
    const Integers nchw{conv_->shape.n, conv_->shape.k, conv_->shape.output_height(),
                        conv_->shape.output_width()};
    return permuted(nchw, axes_between("nchw", order));
  }

  Value residual() {
    Value value = value_of_(layer_.residual);
    const std::string& order = binding_.residual.order;
    if (node().op == "Gemm" && layer_.residual == node().input(2)) {
      const float beta = node().real("beta", 1);
      const bool is_own = beta != 0 && std::ranges::none_of(binding_.bias, [&](const auto& step) {
                            return step.tensor == binding_.residual.tensor;
                          });
      if (is_own && beta != 1) value = build_.apply(Function::kMul, {value, number(beta)});
      if (is_own) value = build_.broadcast_to(value, output_shape(order));
    }
    if (conv_ == nullptr) return value;
    if (layer_.residual == node().input(2)) {  // A bias that is no constant.
      value = build_.broadcast_to(build_.along(value, 1, order.size()), output_shape(order));
    }
    return build_.transposed(build_.reshaped(value, output_shape(order)),
                             axes_between(order, stored_order()));
  }

  Value as_modelled(Value output) {
    const TensorInfo& info = model_.shaped.info(layer_.output);
    output.stored_as = std::exchange(output.type, info.type);
    if (conv_ != nullptr) {
      output = build_.transposed(output, axes_between(stored_order(), binding_.output.order));
    }
    return build_.reshaped(output, extents_of(*info.shape));
  }

  /// An operand with a pitch is in its place in a join already.
  void add_argument(Buffer buffer, const Value& value, ElementType type, int64_t pitch = 0) {
    const Parameter parameter = *workload_.signature().find(buffer);
    if (pitch == 0 && value.size() * element_bytes(type) != parameter.bytes()) {
      bad_input("its {}, {}, does not fit its workload", parameter.name, shape_text(value.shape));
    }
    const View view = *(pitch == 0 ? build_.dense(value, data_type(type)) : value).view();
    step_.call.arguments[buffer] = view;
    step_.storages.push_back(view.storage);
  }

  Builder& build_;
  const Model& model_;
  const Layer& layer_;
  const Linear& workload_;
  const Conv2d* conv_;  ///< Null for a dense layer.
  const TaskNode& binding_;
  std::function<Value(TensorId)> value_of_;
  Step step_;
};

}  // namespace

Integers axes_between(std::string_view from, std::string_view to) {
  Integers axes;
  for (const char letter : to) {
    if (from.find(letter) != std::string::npos) axes.push_back(from.find(letter));
  }
  return axes;
}

LayerCall stage_call(Builder& build, const Layer& stage,
                     const std::function<Value(TensorId)>& value_of) {
  return LayerLowering(build, stage, value_of).as_stage();
}

std::vector<TensorId> layer_inputs(const Model& model, const Layer& layer) {
  if (layer.is_attention()) return attention_inputs(model, layer);
  std::vector<TensorId> inputs{layer.input, layer.weights, layer.residual};
  if (!layer.stages.empty()) inputs = {layer.input, layer.residual};
  for (const Layer& part : layer.stages.empty() ? layer.parts : layer.stages) {
    const std::vector<TensorId> own = layer_inputs(model, part);
    inputs.insert(inputs.end(), own.begin() + 1, own.end());
  }
  if (!layer.stages.empty()) return inputs;
  for (const std::string& name : parameter_names(layer.binding)) {
    inputs.push_back(model.find_tensor(name));
  }
  return inputs;
}

std::vector<Value> lower_layer(Builder& build, const Layer& layer,
                               const std::function<Value(TensorId)>& value_of,
                               const PlaceOf& place_of) {
  if (!layer.stages.empty()) return lower_fusion(build, layer, value_of, place_of);
  if (layer.is_attention()) return {lower_attention(build, layer, value_of)};
  if (layer.workload.as<Norm>() != nullptr) {
    return lower_norm(
        build, {.layer = &layer, .parameters = parameter_views(build, layer.binding, value_of)},
        value_of);
  }
  LayerLowering lowering(build, layer, value_of);
  return layer.parts.empty() ? std::vector{lowering.lower(place_of(layer.output))}
                             : lowering.lower_merged();
}

Value allocate_join(Builder& build, const Join& join) {
  const TensorInfo& info = build.plan.model->shaped.info(join.whole);
  const std::string order = kernel_order(join.layout, join.order);
  Value whole = build.allocate(StorageKind::kScratch, data_type(join.type),
                               permuted(extents_of(*info.shape), axes_between(join.order, order)));
  whole.stored_as = std::exchange(whole.type, info.type);
  return build.transposed(whole, axes_between(order, join.order));
}

}  // namespace hone::engine
