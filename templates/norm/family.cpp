#include "templates/norm/family.h"

#include <fmt/format.h>

#include <cmath>

namespace hone {

std::string norm_constants(const Norm& op) {
  return fmt::format(
             "using Input = {};\nusing Output = {};\n"
             "constexpr i64 PIXELS = {}, CHANNELS = {}, GROUPS = {}, GROUP_CHANNELS = {};\n"
             "constexpr bool SOFTMAX = {}, CENTRES = {}, ADDS = {}, KEEPS_SUM = {};\n"
             "constexpr float EPSILON = {:.8e}f;\n",
             to_text(op.input_type), to_text(op.output_type), op.pixels, op.channels, op.groups,
             op.group_channels(), op.kind == NormKind::kSoftmax, op.kind != NormKind::kRms,
             op.residual != NormResidual::kNone, op.residual == NormResidual::kKept, op.epsilon) +
         epilogue_constants(op.epilogue);
}

std::vector<Argument> norm_arguments() {
  return {Norm::kInput, Norm::kOutput, Norm::kBias, Norm::kScale, Norm::kResidual, Norm::kSum};
}

int64_t norm_vector(const Norm& op) {
  const int64_t bits = op.channels | 16 / element_bytes(op.input_type);
  return bits & -bits;
}

Recipe gpu_norm_recipe(const Norm& op, const Device& device, const Parameters& parameters,
                       std::string_view file) {
  Recipe recipe{.arithmetic = "fp32"};
  Program(recipe, device).recipe().source += fmt::format(
      "\n{}{}{}\n{}\n{}\n{}", norm_constants(op), parameter_constants(parameters),
      parameter_constants(
          {{"VECTOR", norm_vector(op)}, {"PRECISE", op.output_type == ElementType::kF32}}),
      kernel_file("device/activations.cuh"), kernel_file("norm/operands.cuh"), kernel_file(file));
  return recipe;
}

void add_norm_launch(Recipe& recipe, const Device& device, std::string entry,
                     const SizeFormula& blocks, int64_t threads) {
  Kernel& kernel =
      recipe.launch.emplace_back(Kernel{.entry = std::move(entry),
                                        .grid = {blocks.top(), 1, 1},
                                        .block = {threads, 1, 1},
                                        .arguments = norm_arguments(),
                                        .dependent_launch = device.compute_capability >= 90});
  if (recipe.workspace_bytes != 0) kernel.arguments.emplace_back(Buffer::kWorkspace);
  if (blocks.varies()) kernel.rules.push_back({SizeRule::Target::kGrid, 0, 0, blocks.text()});
}

void pass_samples(Recipe& recipe, const SizeFormula& samples) {
  Kernel& kernel = recipe.launch.back();
  const auto argument = static_cast<int>(kernel.arguments.size());
  kernel.arguments.emplace_back(samples.top());
  if (samples.varies())
    kernel.rules.push_back({SizeRule::Target::kArgument, argument, 0, samples.text()});
}

void complete_norm_estimate(Estimate& estimate, double bytes, double serial_cycles,
                            const Device& device) {
  constexpr double kLaunchCycles = 1200, kBlockCycles = 20, kBytesOfCycle = 32;
  const double clock_mhz = std::max(device.clock_mhz, 1);
  const double turns = std::ceil(estimate.blocks / device.multiprocessors);
  estimate.resident_blocks = resident_blocks(estimate, device);
  estimate.waves = estimate.blocks / (device.multiprocessors * estimate.resident_blocks);
  estimate.traffic_bytes = bytes;
  estimate.traffic_us =
      turns * (bytes / estimate.blocks / kBytesOfCycle + kBlockCycles) / clock_mhz;
  estimate.arithmetic_us = std::ceil(estimate.waves) * serial_cycles / clock_mhz;
  estimate.latency_us =
      kLaunchCycles / clock_mhz + overlapped({estimate.traffic_us, estimate.arithmetic_us});
}

}  // namespace hone
