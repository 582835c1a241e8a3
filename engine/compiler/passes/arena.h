// Places a pass's scratch storages in one block, reusing what is no longer needed.
#pragma once

#include <functional>

#include "engine/compiler/ir/plan.h"

namespace hone::engine {

struct Arena {
  int64_t bytes = 0;
  std::map<StorageId, int64_t> offsets;  ///< Each a multiple of 256.
};

/// Whether a layer's kernel may have its residual in its output's place.
using MayRunInPlace = std::function<bool(const Workload&)>;

/// No step writes where it also reads, but such a layer, over a residual that nothing reads later.
/// That halves what it needs of the L2 cache.
Arena plan_arena(const Plan& plan, const MayRunInPlace& may_run_in_place = {});

}  // namespace hone::engine
