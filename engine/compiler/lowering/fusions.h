// The call of a layer that has stages.
#pragma once

#include "engine/compiler/lowering/layers.h"

namespace hone::engine {

/// As lower_layer.
std::vector<Value> lower_fusion(Builder& build, const Layer& layer,
                                const std::function<Value(TensorId)>& value_of,
                                const PlaceOf& place_of);

}  // namespace hone::engine
