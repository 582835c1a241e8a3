#include "engine/compiler/compiler.h"

#include <fmt/format.h>

#include <algorithm>

#include "common/error.h"
#include "common/parallel.h"
#include "engine/compiler/assembly/assembler.h"
#include "engine/compiler/assembly/prefetches.h"
#include "engine/compiler/assembly/spreading.h"
#include "engine/compiler/passes/cutting_flags.h"
#include "engine/compiler/passes/merge_conversions.h"
#include "engine/compiler/passes/refresh_constants.h"
#include "runtime/compiler.h"

namespace hone::engine {
namespace {

/// One line for each operator, with its first node.
std::vector<std::string> blocker_lines(const std::vector<Blocker>& blockers) {
  std::map<std::string_view, int> counts;
  for (const Blocker& blocker : blockers) ++counts[blocker.node->op];
  std::vector<std::string> lines;
  for (const auto& [node, reason] : blockers) {
    const int count = std::exchange(counts[node->op], 0);
    if (count == 0) continue;
    const std::string others = count > 1 ? fmt::format(" and {} more", count - 1) : "";
    lines.push_back(fmt::format("{}{} cannot run: {}", node->label(), others, reason));
  }
  return lines;
}

}  // namespace

NodeSupport supported_nodes(const Model& model) {
  return lower(model, needed_units(model)).support;
}

Plan make_plan(const Model& model) {
  const std::vector<Unit> units = needed_units(model);
  auto [plan, support, lost] = lower(model, units);
  if (!support.blockers.empty()) {
    std::vector<std::string> lines = blocker_lines(support.blockers);
    const char* separator = lines.size() == 1 ? "; " : "\n  ";
    const char* them = support.blockers.size() == 1 ? "it" : "them";
    if (const std::string flags = cutting_flags(model, units, lost); !flags.empty()) {
      lines.push_back(fmt::format("to stop before {}, pass {}", them, flags));
    }
    bad_input("{}", fmt::join(lines, separator));
  }
  plan.steps = merge_conversions(std::move(plan.steps));
  if (model.borrows_weights) refresh_constants(plan);
  return std::move(plan);
}

Executable make_executable(const Plans& plans, Weights& weights, const KernelSource& kernels,
                           const LocalDevice& target) {
  GenericKernels generic = generic_kernels(plans.all(), target.device);
  in_parallel(generic.recipes.size(), [&](size_t i) {
    Recipe& recipe = generic.recipes[i];
    if (!recipe.launch.empty()) compile_if_needed(recipe, "the operators' source");
  });
  const auto ids = std::make_shared<const ConstantIds>(plans.all());

  SharedParts preparation(*ids, generic, target.device, StorageKind::kTable);
  v1::Executable::Program& once = preparation.add_program();
  SharedParts passes(*ids, generic, target.device, StorageKind::kFolded);
  for (const Plan* plan : plans.all()) {
    Assembler(*plan, preparation, once).add_preparation();
    Assembler(*plan, passes, passes.add_program()).add_pass(kernels);
  }

  Assembly made = passes.finish();
  for (const std::string& text : plans.input_shapes()) made.description.add_input_shapes(text);
  add_prefetches(made.description, target.device);
  spread_blocks(made.description, target.device);
  return {std::move(made.description),
          [ids, &weights, gpu = target.ordinal, folding = preparation.finish(),
           sources = std::move(made.constants)](const ConstantSink& sink) {
            ConstantValues(*ids, weights, folding, gpu).stream(sources, sink);
          }};
}

}  // namespace hone::engine
