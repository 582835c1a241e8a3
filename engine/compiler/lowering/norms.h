// Adds a norm's step to a plan.
#pragma once

#include "engine/compiler/lowering/builder.h"

namespace hone::engine {

/// Gives a value for each of the layer's outputs. `call` has its constants.
std::vector<Value> lower_norm(Builder& build, LayerCall call,
                              const std::function<Value(TensorId)>& value_of);

}  // namespace hone::engine
