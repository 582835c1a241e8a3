#include "engine/compiler/passes/types_for_layers.h"

#include "engine/compiler/ir/plan.h"
#include "ops/linear/linear.h"
#include "ops/norm/norm.h"

namespace hone::engine {

std::vector<DataType> types_for_layers(const Model& model, const std::vector<Unit>& units) {
  std::vector<DataType> types(model.graph.tensors.size(), DataType::kUnknown);
  const auto want = [&](TensorId id, DataType type) {
    if (id == kAbsent || !is_float(type) || !is_float(model.shaped.info(id).type)) return;
    const bool agreed = types[id] == DataType::kUnknown || types[id] == type;
    types[id] = agreed ? type : model.shaped.info(id).type;
  };
  for (const TensorId id : model.outputs) want(id, model.shaped.info(id).type);
  for (auto unit = units.rbegin(); unit != units.rend(); ++unit) {
    if (const Layer* layer = unit->layer; layer != nullptr && layer->is_attention()) {
      const DataType type = data_type(default_element_type(layer->workload.precision()));
      // Those after the queries, keys and values are of the mask, which is float32.
      for (size_t i = 0; i < unit->inputs.size(); ++i) {
        want(unit->inputs[i], i < 3 ? type : DataType::kFloat);
      }
    } else if (const Norm* norm = layer != nullptr ? layer->workload.as<Norm>() : nullptr) {
      for (const TensorId id : {layer->input, layer->residual})
        want(id, data_type(norm->input_type));
    } else if (layer != nullptr) {
      for (const Parameter& each : layer->workload.signature().parameters) {
        if (each.role != ParameterRole::kInput) continue;
        const TensorId operand = each.buffer == Linear::kInput     ? layer->input
                                 : each.buffer == Linear::kWeights ? layer->weights
                                                                   : layer->residual;
        want(operand, data_type(each.type));
      }
    } else if (unit->node->is({"Transpose", "Reshape", "Flatten", "Squeeze", "Unsqueeze",
                               "Identity", "Slice", "Split", "Concat", "Pad", "MaxPool",
                               "Resize"})) {
      // These only pick values, so rounding before them is rounding after them.
      for (const TensorId input : unit->inputs) want(input, types[unit->outputs.front()]);
    }
  }
  return types;
}

}  // namespace hone::engine
