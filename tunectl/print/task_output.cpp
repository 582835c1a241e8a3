#include "tunectl/print/task_output.h"

#include <fmt/format.h>

#include "tunectl/print/text_table.h"

namespace hone {
namespace {

std::string with_commas(int64_t number) {
  std::string text = std::to_string(number);
  for (size_t end = text.size(); end > 3; end -= 3) text.insert(end - 3, ",");
  return text;
}

std::string count_with_noun(size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace

std::string tasks_table(const TaskList& list, std::span<const std::string> best_known) {
  std::vector<std::string> headings{">Task", "First node", ">Nodes", ">MFLOPs", "Workload"};
  if (!best_known.empty()) headings.insert(headings.end() - 1, "Best known");
  TextTable table(std::move(headings));
  size_t nodes = 0;
  for (size_t i = 0; i < list.tasks.size(); ++i) {
    const Task& task = list.tasks[i];
    nodes += task.nodes.size();
    std::vector<std::string> row{
        std::to_string(i + 1), task.nodes.empty() ? "" : task.nodes.front().name,
        std::to_string(task.nodes.size()),
        fmt::format("{:.3f}", static_cast<double>(task.workload.flops()) / 1e6),
        to_text(task.workload) + (task.speed_estimate ? "  (speed estimate)" : "")};
    if (!best_known.empty()) row.insert(row.end() - 1, best_known[i]);
    table.add(std::move(row));
  }
  std::string text = list.tasks.empty() ? "" : table.text();
  text += fmt::format("{} for {}: {} FLOPs, in tuned layers only\n",
                      count_with_noun(list.tasks.size(), "task"), count_with_noun(nodes, "node"),
                      with_commas(flops_of_all_nodes(list)));
  if (!list.fusions.empty()) {
    text += fmt::format("{} besides, which --json lists\n",
                        count_with_noun(list.fusions.size(), "fusion"));
  }
  for (const SkippedNode& node : list.skipped) {
    text += fmt::format("Skipped {}: {}\n", node.node, node.reason);
  }
  return text;
}

void print_notices(const TaskList& list) {
  for (const std::string& notice : list.notices) fmt::print(stderr, "note: {}\n", notice);
}

}  // namespace hone
