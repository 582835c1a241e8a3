// What an export holds, and the text of each of its files. The same plan gives the same bytes.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "authored/kernel.h"
#include "graph/task.h"
#include "workload/config.h"
#include "workload/recipe.h"

namespace hone {

/// An embedded file of export/files/, by its path under export/.
std::string_view export_file(std::string_view path);

struct ReplacedVendor {
  std::string library;
  double latency_us = 0;
  std::optional<double> cost_us;  ///< For one call; unknown unless both were in one final.
};

struct ExportedKernel {
  int64_t record = 0;  ///< 0 for the fallback, which has no time.
  std::string template_name;
  Config config;
  double latency_us = 0;
  bool imported = false;
  bool stale = false;
  bool rebuilt = false;  ///< From a lock's config, since an epoch was raised.
  Recipe recipe;
  std::optional<ReplacedVendor> replaced;

  bool is_authored() const { return recipe.arithmetic == authored::kArithmetic; }
};

struct ExportPlan {
  std::string name;  ///< A C identifier, which begins each function's name.
  std::string device;
  bool cold_cache = false;
  TaskList list;
  std::vector<ExportedKernel> kernels;  ///< One for each task.

  bool is_cpu() const { return kernels.front().recipe.kind == RecipeKind::kCpu; }
  std::string_view suffix() const { return is_cpu() ? "cpp" : "cu"; }
  /// Such as "yolov3_tiny_task_1".
  std::string symbol(size_t task) const { return name + "_task_" + std::to_string(task + 1); }
  std::string source_path(size_t task) const;
  /// With its recipe's own buffers.
  Signature signature(size_t task) const;
};

/// By path within the folder.
using ExportFiles = std::map<std::string, std::string>;

void add_kernel_sources(const ExportPlan& plan, ExportFiles& files);
void add_header(const ExportPlan& plan, ExportFiles& files);
void add_self_check(const ExportPlan& plan, ExportFiles& files);
void add_build_file(const ExportPlan& plan, ExportFiles& files);

/// The member of hone_buffers that holds a buffer.
std::string member_of(Buffer buffer);
/// A C string literal of plain ASCII, which is safe within a line comment too.
std::string c_literal(std::string_view text);
/// Comment lines that say what a task is and where its kernel came from.
std::string task_comment(const ExportPlan& plan, size_t task);
std::string replace_all(std::string_view text, std::string_view from, std::string_view to);

}  // namespace hone
