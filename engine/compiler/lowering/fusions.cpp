#include "engine/compiler/lowering/fusions.h"

#include "ops/fused/fused_conv.h"
#include "ops/shortcut/shortcut_conv.h"

namespace hone::engine {
namespace {

std::string_view order_of(const Parameter& images) {
  return images.channels_last || images.shape.size() == 3 ? "nhwc" : "nchw";
}

bool has_pitch(const Parameter& images) {
  return images.strides != Parameter::contiguous_strides(images.shape);
}

}  // namespace

std::vector<Value> lower_fusion(Builder& build, const Layer& layer,
                                const std::function<Value(TensorId)>& value_of,
                                const PlaceOf& place_of) {
  const Signature signature = layer.workload.signature();
  Step step{.role = StepRole::kLayer, .node = layer.binding.name, .call = {.layer = &layer}};
  const auto add_argument = [&](Buffer buffer, const View& view) {
    step.call.arguments[buffer] = view;
    step.storages.push_back(view.storage);
  };

  std::vector<Value> results;
  const std::string& order = layer.binding.output.order;
  for (const TensorId id : layer.outputs()) {
    const Parameter& output =
        *signature.find(id == layer.sum ? FusedConv::kUnpooled : Linear::kOutput);
    if (has_pitch(output)) {
      add_argument(output.buffer, *results.emplace_back(place_of(id).value()).view());
      continue;
    }
    const TensorInfo& info = build.plan.model->shaped.info(id);
    const Integers modelled = extents_of(*info.shape);
    // One that counts only pixels has the model's own shape.
    const Integers shape =
        output.shape.size() == 4 ? output.shape : permuted(modelled, axes_between(order, "nhwc"));
    Value stored = build.allocate(StorageKind::kScratch, data_type(output.type), shape);
    add_argument(output.buffer, *stored.view());
    stored.stored_as = std::exchange(stored.type, info.type);
    results.push_back(
        build.reshaped(build.transposed(stored, axes_between(order_of(output), order)), modelled));
  }
  step.results = static_cast<int>(results.size());

  const auto add_input = [&](const Parameter& input, TensorId id, const BoundTensor& bound) {
    const Value turned = build.transposed(value_of(id), axes_between(bound.order, order_of(input)));
    add_argument(input.buffer,
                 *(has_pitch(input) ? turned : build.dense(turned, data_type(input.type))).view());
  };
  add_input(*signature.find(Linear::kInput), layer.input, layer.binding.input);
  if (const Parameter* shortcut = signature.find(ShortcutConv::kFirstInput)) {
    add_input(*shortcut, layer.residual, layer.binding.residual);
  }
  for (const Layer& stage : layer.stages) {
    LayerCall& call = step.call.parts.emplace_back(stage_call(build, stage, value_of));
    for (const auto& [buffer, view] : std::exchange(call.arguments, {})) add_argument(buffer, view);
  }
  build.plan.steps.push_back(std::move(step));
  return results;
}

}  // namespace hone::engine
