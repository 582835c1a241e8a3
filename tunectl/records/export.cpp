#include "tunectl/records/export.h"

#include <CLI/CLI.hpp>
#include <nlohmann/json.hpp>

#include "common/error.h"
#include "export/export.h"
#include "export/selection.h"
#include "graph/import.h"
#include "tunectl/print/job_output.h"
#include "tunectl/print/task_output.h"
#include "tunectl/print/text_table.h"

namespace hone {
namespace {

std::string kernel_note(const ExportedKernel& kernel) {
  std::string note = kernel.record == 0 ? "unmeasured fallback" : kernel.imported ? "imported" : "";
  if (kernel.stale) note += note.empty() ? "stale" : ", stale";
  if (!kernel.replaced) return note;
  const ReplacedVendor& vendor = *kernel.replaced;
  note += fmt::format("{}replaces {} ({:.2f} us)", note.empty() ? "" : "; ", vendor.library,
                      vendor.latency_us);
  return vendor.cost_us ? fmt::format("{}, at a cost of {:.2f} us", note, *vendor.cost_us) : note;
}

void print_export(const ExportPlan& plan, const std::string& folder) {
  TextTable table({">Task", "Function", "Kernel", ">Time us", ">Nodes", "Note"});
  double total_us = 0, cost_us = 0;
  int replaced = 0;
  for (size_t i = 0; i < plan.kernels.size(); ++i) {
    const ExportedKernel& kernel = plan.kernels[i];
    const size_t nodes = std::max<size_t>(plan.list.tasks[i].nodes.size(), 1);
    table.add({std::to_string(i + 1), plan.symbol(i) + "_launch", kernel.template_name,
               kernel.record == 0 ? "" : fmt::format("{:.2f}", kernel.latency_us),
               std::to_string(nodes), kernel_note(kernel)});
    total_us += kernel.latency_us * static_cast<double>(nodes);
    if (!kernel.replaced) continue;
    ++replaced;
    cost_us += kernel.replaced->cost_us.value_or(0) * static_cast<double>(nodes);
  }
  fmt::print("Wrote {} for {}\n\n{}", folder, plan.device, table.text());
  if (replaced > 0) {
    fmt::print(
        "\nVendor winners replaced: {}. That costs {:.2f} us of the measured total, {:.2f} us\n",
        replaced, cost_us, total_us);
  }
  for (const SkippedNode& node : plan.list.skipped) {
    fmt::print("Skipped {}: {}\n", node.node, node.reason);
  }
}

}  // namespace

void add_export_flags(CLI::App& command, ExportFlags& flags) {
  command.add_option("-o,--output", flags.folder, "A new folder, or an earlier export's")
      ->type_name("DIR")
      ->required();
  command.add_flag("--fallback", flags.fallback, "Answer a miss with an unmeasured kernel");
  command.add_option("--arch", flags.architecture, "Such as sm_86, in place of a device's name")
      ->type_name("ARCH");
  command.add_option("--name", flags.name, "Begins each function's name (default: the model's)")
      ->type_name("NAME");
  command.add_option("--lock", flags.lock, "Take the records that `best --lock` wrote")
      ->type_name("FILE")
      ->excludes("--fallback", "--arch", "--device", "--cache");
}

void run_export(const CommonFlags& common, const Source& source, CacheMode cache,
                const ExportFlags& flags) {
  if (flags.folder.empty()) bad_input("-o needs a folder");
  ExportPlan plan{.name = export_name(source.name, flags.name),
                  .list = import_tasks(source.bytes, source.options, common.catalogue.operators)};
  print_notices(plan.list);
  for (Task& task : plan.list.tasks)
    task.workload = authored::with_reference(task.workload, authored::kernels_in(common.catalogue));
  if (plan.list.tasks.empty()) bad_input("the source has no task to export; see `tunectl tasks`");
  const std::unique_ptr<Store> store = common.open();
  if (flags.lock.empty()) {
    select_best(plan, *store, {common.device, flags.architecture, cache, flags.fallback});
  } else {
    select_locked(plan, *store, read_lock_file(flags.lock, common.catalogue.operators));
  }
  for (const ExportedKernel& kernel : plan.kernels) {
    if (!kernel.rebuilt) continue;
    fmt::print(stderr,
               "note: record {} is built again from its config, since {} or the validator has been "
               "mended\n",
               kernel.record, kernel.template_name);
  }
  if (plan.is_cpu() && common.device.empty() && flags.lock.empty()) {
    fmt::print(stderr, "notice: exporting C++ for the CPU; for CUDA, pass --device or --arch\n");
  }
  const nlohmann::ordered_json map = write_export(plan, flags.folder);
  if (common.json) return print_json(map);
  print_export(plan, flags.folder);
}

}  // namespace hone
