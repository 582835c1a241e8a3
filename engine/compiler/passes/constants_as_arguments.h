// Has generic kernels fold a layer's constants, as fold_constants does on the host.
#pragma once

#include "engine/compiler/lowering/builder.h"

namespace hone::engine {

/// Adds the layer's constants to its arguments. Weights that have the kernel's type and order stay
/// where they are. Throws kBadInput for int8.
void add_constants_as_arguments(Builder& build, Step& layer);

}  // namespace hone::engine
