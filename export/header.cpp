// The C header, and the tables behind it.
#include <fmt/format.h>

#include "export/plan.h"
#include "export/sized_launch.h"

namespace hone {
namespace {

std::string parameter_comment(const Parameter& parameter) {
  const std::string member = member_of(parameter.buffer);
  const std::string form =
      parameter.opaque
          ? fmt::format("{} bytes", parameter.bytes())
          : fmt::format("{} [{}], strides [{}]", to_text(parameter.type),
                        fmt::join(parameter.shape, ", "), fmt::join(parameter.strides, ", "));
  return fmt::format("//   {:<12} {}{}\n", member, form,
                     member == parameter.name ? "" : ": " + c_literal(parameter.name));
}

std::string task_declarations(const ExportPlan& plan, size_t task) {
  const Recipe& recipe = plan.kernels[task].recipe;
  std::string text = fmt::format("\n{}// Buffers, each aligned to {} bytes:\n",
                                 task_comment(plan, task), recipe.alignment_bytes);
  for (const Parameter& each : plan.signature(task).parameters) text += parameter_comment(each);
  text += fmt::format("hone_function {0}_pack, {0}_launch;\n", plan.symbol(task));
  const Workload& workload = plan.list.tasks[task].workload;
  if (!workload.is_ranged()) return text;
  return text + fmt::format(
                    "/// Those shapes and that launch are for the top of the range. This takes any "
                    "size of it.\nconst char* {};\n",
                    sized_declarator(plan.symbol(task), workload));
}

std::string header_text(const ExportPlan& plan) {
  std::string declarations;
  for (size_t task = 0; task < plan.kernels.size(); ++task) {
    declarations += task_declarations(plan, task);
  }
  return fmt::format(
      R"(// The tuned layers of {name}, for {device}.
// Written by `tunectl export`. nodes.json names the model's tensor behind each buffer.
#ifndef HONE_EXPORT_{name}_H
#define HONE_EXPORT_{name}_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {{
#endif

{types}
extern const hone_task {name}_tasks[{count}];
/// The first task that computes this node, or NULL.
const hone_task* {name}_task_of(const char* node);
{declarations}
#ifdef __cplusplus
}}
#endif

#endif
)",
      fmt::arg("name", plan.name), fmt::arg("device", c_literal(plan.device)),
      fmt::arg("types", export_file("files/types.inc")), fmt::arg("count", plan.kernels.size()),
      fmt::arg("declarations", declarations));
}

std::string tables_text(const ExportPlan& plan) {
  std::string tasks, nodes;
  for (size_t task = 0; task < plan.kernels.size(); ++task) {
    const Recipe& recipe = plan.kernels[task].recipe;
    tasks += fmt::format("    {{{0},\n     {1}, {2}, {3}_pack, {3}_launch}},\n",
                         c_literal(to_text(plan.list.tasks[task].workload)), recipe.packed_bytes,
                         recipe.workspace_bytes, plan.symbol(task));
    for (const TaskNode& node : plan.list.tasks[task].nodes) {
      nodes += fmt::format("      {{{}, {}}},\n", c_literal(node.name), task);
    }
  }
  return fmt::format(R"(#include <string.h>

#include {header}

const hone_task {name}_tasks[] = {{
{tasks}}};

const hone_task* {name}_task_of(const char* node) {{
  static const struct {{
    const char* name;
    int task;
  }} nodes[] = {{
{nodes}      {{nullptr, 0}}}};
  for (const auto* each = nodes; each->name != nullptr; ++each) {{
    if (strcmp(each->name, node) == 0) return &{name}_tasks[each->task];
  }}
  return nullptr;
}}
)",
                     fmt::arg("name", plan.name),
                     fmt::arg("header", c_literal("../" + plan.name + ".h")),
                     fmt::arg("tasks", tasks), fmt::arg("nodes", nodes));
}

}  // namespace

void add_header(const ExportPlan& plan, ExportFiles& files) {
  files[plan.name + ".h"] = header_text(plan);
  files[fmt::format("kernels/tables.{}", plan.suffix())] = tables_text(plan);
}

}  // namespace hone
