#include "engine/compiler/lowering/norms.h"

#include <algorithm>

#include "ops/norm/norm.h"

namespace hone::engine {

std::vector<Value> lower_norm(Builder& build, LayerCall call,
                              const std::function<Value(TensorId)>& value_of) {
  const Layer& layer = *call.layer;
  const Norm& norm = *layer.workload.as<Norm>();
  Step step{.role = StepRole::kLayer, .node = layer.binding.name, .call = std::move(call)};
  const auto add_argument = [&](Buffer buffer, const Value& value) {
    step.call.arguments[buffer] = *value.view();
    step.storages.push_back(value.view()->storage);
  };
  const auto stored_order = [&](size_t rank) {
    Integers axes = all_axes(rank);
    if (norm.kind == NormKind::kGroup) std::rotate(axes.begin() + 1, axes.begin() + 2, axes.end());
    return axes;
  };

  std::vector<Value> results;
  for (const TensorId id : layer.outputs()) {
    const TensorInfo& info = build.plan.model->shaped.info(id);
    const ElementType type = id == layer.sum ? norm.input_type : norm.output_type;
    Value& result = results.emplace_back(
        build.allocate(StorageKind::kScratch, data_type(type), extents_of(*info.shape)));
    std::get<View>(result.form).strides = dense_strides(result.shape, stored_order(result.rank()));
    result.stored_as = std::exchange(result.type, info.type);
    add_argument(id == layer.sum ? Norm::kSum : Norm::kOutput, result);
  }
  step.results = static_cast<int>(results.size());
  for (const auto& [buffer, id] :
       {std::pair{Norm::kInput, layer.input}, {Norm::kResidual, layer.residual}}) {
    if (id == kAbsent) continue;
    const Value value = value_of(id);
    add_argument(buffer, build.dense(build.transposed(value, stored_order(value.rank())),
                                     data_type(norm.input_type)));
  }
  build.plan.steps.push_back(std::move(step));
  return results;
}

}  // namespace hone::engine
