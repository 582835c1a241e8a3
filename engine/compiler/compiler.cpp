#include "engine/compiler/compiler.h"

#include <fmt/format.h>

#include <algorithm>

#include "common/error.h"
#include "engine/compiler/assembly/assembler.h"
#include "engine/compiler/passes/cutting_flags.h"
#include "engine/compiler/passes/merge_conversions.h"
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
  return std::move(plan);
}

Executable make_executable(const Plan& plan, Weights& weights, const KernelSource& kernels,
                           const LocalDevice& target) {
  GenericKernels generic = generic_kernels(plan, target.device);
  if (!generic.recipe.launch.empty()) compile_if_needed(generic.recipe, "the operators' source");

  Assembler preparation(plan, generic, target.device, StorageKind::kTable);
  for (const Step& step : plan.preparation) preparation.add_generic_step(step);
  for (StorageId id = 0; id < std::ssize(plan.storages); ++id) {
    const Storage& storage = plan.storages[id];
    if (storage.kind != StorageKind::kFolded) continue;
    preparation.add_output({std::to_string(id), storage.type, {storage.elements}, id});
  }

  Assembler pass(plan, generic, target.device, StorageKind::kFolded);
  pass.add_arena(plan_arena(plan));
  for (const Step& step : plan.steps) {
    step.role == StepRole::kLayer ? pass.add_layer(step, kernels) : pass.add_generic_step(step);
  }
  for (const Port& port : plan.inputs) pass.add_input(port);
  for (const Port& port : plan.outputs) pass.add_output(port);

  Assembly made = pass.finish();
  return {std::move(made.description),
          [&plan, &weights, gpu = target.ordinal, folding = preparation.finish(),
           sources = std::move(made.constants)](const ConstantSink& sink) {
            ConstantValues(plan, weights, folding, gpu).stream(sources, sink);
          }};
}

}  // namespace hone::engine
