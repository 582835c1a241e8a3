// For weights that are borrowed: all that follows from them is computed in each pass.
//
// A layer reads its constants before it waits for the kernel ahead. So the pass goes in stages: the
// steps that compute a stage's constants, then a fence, and then the steps that read them. The
// first fence also orders the caller's own writes. Constants take turns in the arena, like any
// tensor.
#pragma once

#include "engine/compiler/ir/plan.h"

namespace hone::engine {

void refresh_constants(Plan& plan);

}  // namespace hone::engine
