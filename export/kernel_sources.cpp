// kernels/: each task's recipe as source, with the host code that launches it.
#include <fmt/format.h>

#include "common/text.h"
#include "export/host_function.h"

namespace hone {
namespace {

/// The system's headers must not be first read within a namespace.
std::string system_includes(std::string_view source) {
  std::string text;
  for (const std::string_view line : split(source, "\n")) {
    const size_t open = line.find('<'), close = line.find('>');
    if (!line.starts_with('#') || close == std::string::npos || open > close ||
        trim(line.substr(1, open - 1)) != "include")
      continue;
    text += fmt::format("#if __has_include({0})\n#include {0}\n#endif\n",
                        line.substr(open, close - open + 1));
  }
  return text;
}

std::string task_source(const ExportPlan& plan, size_t task) {
  const Recipe& recipe = plan.kernels[task].recipe;
  const std::string symbol = plan.symbol(task);
  std::string renaming;
  std::string shapes =
      plan.is_cpu() ? "\n"
                    : "\n// A shape is grid, block, cluster, shared bytes, and dependent launch.\n";
  for (const auto* kernels : {&recipe.pack, &recipe.launch}) {
    for (const Kernel& kernel : *kernels) {
      renaming += fmt::format("#define {1} {0}_{1}\n", symbol, kernel.entry);
      if (kernel.entry.ends_with(authored::kByAddresses)) {
        renaming += fmt::format(
            "#define {1} {0}_{1}\n", symbol,
            kernel.entry.substr(0, kernel.entry.size() - authored::kByAddresses.size()));
      }
      const std::string parts = kernel.entry + "_parts";
      const bool nested = recipe.source.find("namespace " + parts) != std::string::npos;
      shapes += fmt::format("static constexpr auto {0}_kernel = {1}::{2}{0};\n", kernel.entry,
                            symbol, nested ? parts + "::" : "");
      if (plan.is_cpu()) continue;
      shapes += fmt::format(
          "static const hone_export::LaunchShape {}_shape{{{{{}}}, {{{}}}, {{{}}}, {}, {}}};\n",
          kernel.entry, fmt::join(kernel.grid, ", "), fmt::join(kernel.block, ", "),
          fmt::join(kernel.cluster, ", "), kernel.shared_bytes, kernel.dependent_launch);
    }
  }
  return fmt::format(
      "{comment}#include \"../{name}.h\"\n#include \"launch.h\"\n{includes}\n{pragma}"
      "// Entry points have C linkage, so each task's need names of their own.\n{renaming}\n"
      "namespace {symbol} {{\n\n{source}\n}}  // namespace "
      "{symbol}\n{shapes}{pack}{launch}{launch_at}",
      fmt::arg("comment", task_comment(plan, task)), fmt::arg("name", plan.name),
      fmt::arg("pragma", plan.is_cpu() ? ""
                                       : "// A kernel leaves some of the shared code unused.\n"
                                         "#pragma nv_diag_suppress 177\n"),
      fmt::arg("renaming", renaming), fmt::arg("includes", system_includes(recipe.source)),
      fmt::arg("symbol", symbol), fmt::arg("source", recipe.source), fmt::arg("shapes", shapes),
      fmt::arg("pack", host_function(plan, task, HostCall::kPack)),
      fmt::arg("launch", host_function(plan, task, HostCall::kLaunch)),
      fmt::arg("launch_at", plan.list.tasks[task].workload.is_ranged()
                                ? host_function(plan, task, HostCall::kLaunchAtSize)
                                : ""));
}

}  // namespace

void add_kernel_sources(const ExportPlan& plan, ExportFiles& files) {
  files["kernels/arguments.h"] = export_file("files/arguments.inc");
  files["kernels/launch.h"] =
      export_file(plan.is_cpu() ? "files/launch_cpu.inc" : "files/launch_cuda.cuh");
  for (size_t task = 0; task < plan.kernels.size(); ++task) {
    files[plan.source_path(task)] = task_source(plan, task);
  }
}

}  // namespace hone
