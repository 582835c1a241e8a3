#pragma once

#include "engine/compiler/lowering/builder.h"

namespace hone::engine {

/// Where a tensor lies, if it is part of a join.
using PlaceOf = std::function<std::optional<Value>(TensorId)>;

/// The Transpose that takes axes lettered as `from` to `to`. A 1-D convolution lacks some letters.
Integers axes_between(std::string_view from, std::string_view to);

/// Every tensor that a layer's call or its folding reads.
std::vector<TensorId> layer_inputs(const Model& model, const Layer& layer);

/// Adds the call, after whatever brings its operands to the kernel's layout and types, and gives
/// its outputs.
std::vector<Value> lower_layer(Builder& build, const Layer& layer,
                               const std::function<Value(TensorId)>& value_of,
                               const PlaceOf& place_of);

/// The constants of one of a fusion's stages, and its residual if it has one.
LayerCall stage_call(Builder& build, const Layer& stage,
                     const std::function<Value(TensorId)>& value_of);

/// The memory that the join's layers were tuned for, with the model's order of axes.
Value allocate_join(Builder& build, const Join& join);

}  // namespace hone::engine
