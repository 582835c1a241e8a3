#include "engine/compiler/passes/constants_as_arguments.h"

#include "common/error.h"
#include "ops/fused/two_layers.h"

namespace hone::engine {
namespace {

Value value_in(const Plan& plan, const View& view) {
  return {plan.storages[view.storage].type, view.shape, view};
}

/// Its values repeat to fill the channels.
Value for_each_channel(Builder& build, const Value& given, int64_t channels) {
  const int64_t size = given.size();
  if (size == 0 || channels % size != 0) {
    bad_input("\"{}\" has {} channels, and a constant of {} values", build.node, channels, size);
  }
  const Value repeated = build.broadcast_to(build.reshaped(given, {size}), {channels / size, size});
  return build.reshaped(repeated, {channels});
}

Value folded_list(Builder& build, const LayerCall& call, const Fold& fold, Scalar start,
                  int64_t channels) {
  using enum Function;
  Value list = number(start, DataType::kFloat, {channels});
  for (const FoldStep& step : fold) {
    Value operand = number(1);
    if (!step.tensor.empty()) {
      operand =
          for_each_channel(build, value_in(build.plan, call.parameters.at(step.tensor)), channels);
    }
    if (step.op == FoldOp::kDivideByRoot) {
      operand = build.apply(kSqrt, {build.apply(kAdd, {number(step.number), operand})});
    } else if (step.number != 1) {
      operand = build.apply(kMul, {number(step.number), operand});
    }
    const Function function = step.op == FoldOp::kAdd        ? kAdd
                              : step.op == FoldOp::kMultiply ? kMul
                                                             : kDiv;
    list = build.apply(function, {list, operand});
  }
  return list;
}

Value constant_for(Builder& build, const LayerCall& call, Parameter parameter) {
  if (!call.layer->stages.empty()) {
    const bool is_first = parameter.name.starts_with(TwoLayers::kFirstPrefix);
    if (is_first) parameter.name.erase(0, TwoLayers::kFirstPrefix.size());
    return constant_for(build, is_first ? call.parts.front() : call.parts.back(), parameter);
  }
  const TaskNode& binding = call.layer->binding;
  if (parameter.name == "weights") return value_in(build.plan, call.weights);
  if (parameter.name == "bias")
    return folded_list(build, call, binding.bias, 0, parameter.elements());
  if (parameter.name == "scale")
    return folded_list(build, call, binding.scale, 1, parameter.elements());
  bad_input("the {} of \"{}\" needs weights that are frozen", parameter.name, binding.name);
}

}  // namespace

void add_constants_as_arguments(Builder& build, Step& layer) {
  build.node = layer.node;
  for (const Parameter& each : layer.call.layer->workload.signature().parameters) {
    if (each.role != ParameterRole::kConstant) continue;
    const Value value = constant_for(build, layer.call, each);
    if (value.size() != each.elements()) {
      bad_input("the {} of \"{}\" does not fit its workload", each.name, layer.node);
    }
    const View view = *build.dense(value, data_type(each.type)).view();
    layer.call.arguments[each.buffer] = view;
    layer.storages.push_back(view.storage);
  }
}

}  // namespace hone::engine
