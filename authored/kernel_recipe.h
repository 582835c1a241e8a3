// The recipe of one config of an authored kernel.
#pragma once

#include "authored/instance.h"
#include "catalogue/template.h"

namespace hone::authored {

/// What a kernel that implements a built-in operator is passed.
std::vector<Passed> implementing_arguments(const Definition& definition, const OpenOperator& open,
                                           const Workload& workload);
/// Objects if the workload has a parameter that the kernel does not take.
Objection why_arguments_differ(const Definition& definition, const OpenOperator& open,
                               const Workload& workload);

struct RecipeInputs {
  const Workload& workload;
  const Device& device;
  const Config& config;
  std::vector<NamedConstant> constants;
  std::span<const Passed> arguments;
};

Recipe make_recipe(const Definition& definition, const RecipeInputs& inputs, Kernel launch_shape);

}  // namespace hone::authored
