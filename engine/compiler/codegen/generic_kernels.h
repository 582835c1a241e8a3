// The source and the launches of all that a plan does outside its tuned layers.
#pragma once

#include "engine/compiler/ir/plan.h"
#include "workload/device.h"
#include "workload/recipe.h"

namespace hone::engine {

/// Programs that are not yet compiled, at least one. Their `launch` lists have a kernel for each
/// distinct step, whose arguments are slots for the step's storages.
struct GenericKernels {
  std::vector<Recipe> recipes;
  std::map<const Step*, size_t> index_of;  ///< It counts through all the lists.
};

GenericKernels generic_kernels(const std::vector<const Plan*>& plans, const Device& device);

}  // namespace hone::engine
