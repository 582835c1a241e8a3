#include "engine/compiler/codegen/generic_kernels.h"

#include <fmt/core.h>

#include "engine/compiler/codegen/kernel_text.h"
#include "templates/support/program.h"

namespace hone {
/// A file under engine/compiler/, embedded at build time.
std::string_view engine_file(std::string_view path);
}  // namespace hone

namespace hone::engine {
namespace {

/// Programs compile side by side, and each first reads the shared part.
constexpr size_t kKernelsInProgram = 32;

Recipe shared_part(int64_t most_elements, const Device& device) {
  Recipe recipe;
  recipe.source = kernel_file("device/types.cuh");
  if (device.kind == DeviceKind::kCpu) {
    recipe.kind = RecipeKind::kCpu;
    recipe.target = cpu_target({.vector_bytes = 16});
    recipe.compile_flags = {"-O1", "-fno-strict-aliasing", "-fno-math-errno", "-ffp-contract=off",
                            "-w"};
    recipe.source += kernel_file("cpu/narrow_floats.inc");
    recipe.source += engine_file("codegen/kernels/cpu.cuh");
  } else {
    recipe.target = fmt::format("sm_{}", device.compute_capability);
    // Names that go unused, and comparisons that are constant, for some parameters.
    recipe.compile_flags = {"--diag-suppress=177,186,550"};
    // A fused multiply-add would skip the rounding between two nodes.
    recipe.compile_flags.emplace_back("--fmad=false");
    recipe.source += kernel_file("device/base.cuh");
    recipe.source += engine_file("codegen/kernels/gpu.cuh");
  }
  const int bits = most_elements < (int64_t{1} << 31) ? 32 : 64;
  recipe.source += fmt::format("using Index = i{0};\nusing Unsigned = u{0};\n", bits);
  for (const char* file :
       {"codegen/kernels/functions.cuh", "codegen/kernels/expressions.cuh",
        "codegen/kernels/loops.cuh", "codegen/kernels/walks.cuh", "codegen/kernels/points.cuh",
        "codegen/kernels/rows.cuh", "codegen/kernels/suppression.cuh"}) {
    recipe.source += engine_file(file);
  }
  return recipe;
}

void add_kernel(const Step& step, size_t number, const std::string& text, Recipe& recipe) {
  Kernel kernel{.entry = fmt::format("hone_{}_{}", to_text(step.role), number),
                .grid = {step.blocks(), 1, 1},
                .block = {step.assignments.front().schedule.block_threads, 1, 1},
                .dependent_launch = !step.is_fence};
  for (size_t slot = 0; slot < kGenericSlots; ++slot) {
    kernel.arguments.emplace_back(static_cast<Buffer>(slot));
  }
  recipe.source += fmt::format("HONE_ENTRY({}, {})\n", kernel.entry, text);
  recipe.launch.push_back(std::move(kernel));
}

}  // namespace

GenericKernels generic_kernels(const std::vector<const Plan*>& plans, const Device& device) {
  int64_t most_elements = 0;
  for (const Plan* plan : plans) most_elements = std::max(most_elements, plan->most_elements);
  const Recipe empty = shared_part(most_elements, device);
  GenericKernels kernels{.recipes = {empty}};
  std::map<std::pair<std::string, bool>, size_t> known;
  for (const Plan* plan : plans) {
    for (const auto* steps : {&plan->preparation, &plan->steps}) {
      for (const Step& step : *steps) {
        if (step.role == StepRole::kLayer) continue;
        const auto [text, added] =
            known.try_emplace({kernel_text(*plan, step), step.is_fence}, known.size());
        kernels.index_of[&step] = text->second;
        if (!added) continue;
        if (kernels.recipes.back().launch.size() == kKernelsInProgram)
          kernels.recipes.push_back(empty);
        add_kernel(step, text->second, text->first.first, kernels.recipes.back());
      }
    }
  }
  return kernels;
}

}  // namespace hone::engine
