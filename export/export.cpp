#include "export/export.h"

#include <nlohmann/json.hpp>

#include "common/error.h"
#include "export/folder.h"
#include "graph/task_json.h"

namespace hone {
namespace {

constexpr int kExportVersion = 1;
constexpr size_t kMaxExportNameBytes = 64;

std::string as_identifier(std::string_view text) {
  std::string name;
  for (const char letter : text.substr(0, kMaxExportNameBytes)) {
    const bool plain = (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') ||
                       (letter >= '0' && letter <= '9');
    if (plain || (!name.empty() && name.back() != '_')) name += plain ? letter : '_';
  }
  while (name.ends_with('_')) name.pop_back();
  if (name.empty()) return "model";
  return name.front() <= '9' ? "model_" + name : name;
}

nlohmann::ordered_json node_map(const ExportPlan& plan, const ExportFiles& files) {
  nlohmann::ordered_json json{{"hone_export", kExportVersion},
                              {"name", plan.name},
                              {"device", plan.device},
                              {"target", plan.kernels.front().recipe.target}};
  json.update(to_json(plan.list));
  for (size_t i = 0; i < plan.kernels.size(); ++i) {
    const ExportedKernel& kernel = plan.kernels[i];
    nlohmann::ordered_json& task = json["tasks"][i];
    task["best"] = {{"template", kernel.template_name}, {"config", kernel.config}};
    task["best"].update(kernel.record == 0
                            ? nlohmann::ordered_json{{"latency_us", nullptr}, {"fallback", true}}
                            : nlohmann::ordered_json{{"latency_us", kernel.latency_us},
                                                     {"record", kernel.record},
                                                     {"imported", kernel.imported},
                                                     {"stale", kernel.stale}});
    task.update({{"source", plan.source_path(i)},
                 {"pack", plan.symbol(i) + "_pack"},
                 {"launch", plan.symbol(i) + "_launch"},
                 {"packed_bytes", kernel.recipe.packed_bytes},
                 {"workspace_bytes", kernel.recipe.workspace_bytes}});
    if (plan.list.tasks[i].workload.is_ranged()) task["launch_at"] = plan.symbol(i) + "_launch_at";
    if (const std::optional<ReplacedVendor>& vendor = kernel.replaced) {
      task["replaces"] = {
          {"template", vendor->library}, {"latency_us", vendor->latency_us}, {"cost_us", nullptr}};
      if (vendor->cost_us) task["replaces"]["cost_us"] = *vendor->cost_us;
    }
    for (const TaskNode& node : plan.list.tasks[i].nodes) {
      json["nodes"].push_back({{"node", node.name}, {"task", i + 1}, {"launch", task["launch"]}});
    }
  }
  for (const auto& [path, text] : files) json["files"].push_back(path);
  return json;
}

}  // namespace

std::string export_name(const std::string& source_name, const std::string& given) {
  if (given.empty()) return as_identifier(std::filesystem::path(source_name).stem().string());
  if (as_identifier(given) != given) {
    bad_input("--name must be a plain C identifier, such as {}", as_identifier(given));
  }
  return given;
}

nlohmann::ordered_json write_export(const ExportPlan& plan, const std::filesystem::path& folder) {
  ExportFiles files;
  add_kernel_sources(plan, files);
  add_header(plan, files);
  add_self_check(plan, files);
  add_build_file(plan, files);
  nlohmann::ordered_json map = node_map(plan, files);
  write_folder(folder, files,
               map.dump(2, ' ', false, nlohmann::ordered_json::error_handler_t::replace) + "\n");
  return map;
}

}  // namespace hone
