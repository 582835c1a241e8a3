// What the norms' families share on the host. A plan is as in support/family.h, but it takes a Norm
// for a Problem, and has `Recipe recipe(const SizeFormula& samples) const` in place of `build`.
#pragma once

#include "ops/norm/norm.h"
#include "templates/support/cost.h"
#include "templates/support/family.h"
#include "workload/size_formula.h"

namespace hone {

inline constexpr auto kNormFiles =
    std::to_array<std::string_view>({"norm/family.cpp", "norm/operands.cuh"});

/// "constexpr" lines and the types Input and Output. The number of samples is not among them.
std::string norm_constants(const Norm& op);
/// Input, output, bias, scale, residual and sum.
std::vector<Argument> norm_arguments();

/// How many neighbouring channels a thread moves at once.
int64_t norm_vector(const Norm& op);

/// With the source that all its kernels share, and no launch.
Recipe gpu_norm_recipe(const Norm& op, const Device& device, const Parameters& parameters,
                       std::string_view file);
/// Adds a launch, with the norm's arguments and then the workspace if it has one.
void add_norm_launch(Recipe& recipe, const Device& device, std::string entry,
                     const SizeFormula& blocks, int64_t threads);
/// Gives the last launch one more argument.
void pass_samples(Recipe& recipe, const SizeFormula& samples);

/// Fills in occupancy, traffic and times, for a launch that moves `bytes`, and whose every block
/// waits `serial_cycles` however idle the device is.
void complete_norm_estimate(Estimate& estimate, double bytes, double serial_cycles,
                            const Device& device);

struct NormFamilies {
  static constexpr int kMends = 0;

  static Objection why_not_for(const Workload& workload) {
    if (workload.as<Norm>() == nullptr) return "it is for norms and softmax";
    return std::nullopt;
  }
  static const Norm& subject(const Workload& workload) { return *workload.as<Norm>(); }
  static Recipe recipe(const auto& plan, const Workload& workload, const Device& /*device*/) {
    const auto [size, samples] = workload.op().free_sizes().front();
    Recipe recipe = plan.recipe(SizeFormula::size(workload, size, samples));
    recipe.workload = to_text(workload);
    return recipe;
  }
};

template <class Plan>
const Template& norm_family() {
  return family_of<Plan, NormFamilies>();
}

}  // namespace hone
