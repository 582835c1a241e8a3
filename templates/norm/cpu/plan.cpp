#include "templates/norm/cpu/plan.h"

#include <fmt/format.h>

#include "templates/cpu/processor.h"

namespace hone {

Objection CpuNormPlan::why_not_applicable(const Norm& /*op*/, const Device& device) {
  return needs_cpu(device, Precision::kFp32);
}

std::vector<Knob> CpuNormPlan::knobs(const Norm& op, const Device& /*device*/) {
  return {{"lanes", sizes_up_to({4, 8, 16, 32}, op.group_channels() / 2)}};
}

CpuNormPlan::CpuNormPlan(const Norm& op, const Device& device, const Config& config)
    : op_(op), device_(device), lanes_(knob(config, "lanes")) {}

Estimate CpuNormPlan::estimate() const {
  // Four cycles from one sum to the next, in each of two passes.
  const double groups = real(op_.samples * op_.groups);
  const double cycles = real(op_.elements()) * (1 + 8 / real(lanes_)) + groups * 8 * real(lanes_);
  const double us = cycles / std::max(device_.clock_mhz, 1000);
  return {.latency_us = us,
          .blocks = groups,
          .threads = 1,
          .tile_n = real(lanes_),
          .useful_share = 1,
          .traffic_bytes = real(op_.least_traffic_bytes()),
          .arithmetic_us = us};
}

Recipe CpuNormPlan::recipe(const SizeFormula& samples) const {
  Recipe recipe{
      .kind = RecipeKind::kCpu,
      .target = cpu_target(device_),
      .source = fmt::format("{}\n{}\n{}\n{}{}\n{}\n{}", kernel_file("device/types.cuh"),
                            kernel_file("cpu/narrow_floats.inc"), kernel_file("device/steps.cuh"),
                            norm_constants(op_), parameter_constants({{"LANES", lanes_}}),
                            kernel_file("cpu/steps.inc"), kernel_file("norm/cpu/kernel.inc")),
      .compile_flags = vector_flags(device_),
      .launch = {{.entry = "hone_norm", .arguments = norm_arguments()}},
      .alignment_bytes = 4,
      .arithmetic = "fp32"};
  pass_samples(recipe, samples);
  return recipe;
}

}  // namespace hone
