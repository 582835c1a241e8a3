#include "graph/task_json.h"

#include <cmath>
#include <limits>
#include <nlohmann/json.hpp>

namespace hone {
namespace {

using nlohmann::ordered_json;

ordered_json operand_json(const BoundTensor& operand) {
  ordered_json entry{{"tensor", operand.tensor}};
  if (!operand.order.empty()) entry["order"] = operand.order;
  if (!operand.axes.empty()) entry["axes"] = operand.axes;
  if (operand.offset != 0) entry["offset"] = operand.offset;
  if (!operand.scale.empty()) entry["scale"] = operand.scale;
  if (!operand.zero_point.empty()) entry["zero_point"] = operand.zero_point;
  if (!operand.slice_of.empty()) {
    entry["slice_of"] = operand.slice_of;
    entry["first_channel"] = operand.first_channel;
  }
  return entry;
}

ordered_json fold_json(const Fold& fold) {
  ordered_json steps = ordered_json::array();
  for (const FoldStep& step : fold) {
    ordered_json entry{{"op", to_text(step.op)}};
    if (!step.tensor.empty()) entry["tensor"] = step.tensor;
    entry["number"] = step.number;
    steps.push_back(std::move(entry));
  }
  return steps;
}

ordered_json mask_step_json(const MaskStep& step) {
  ordered_json entry{{"op", to_text(step.op)}};
  if (!step.tensor.empty()) entry["tensor"] = step.tensor;
  // JSON has no number for it.
  entry["number"] = std::isinf(step.number) ? ordered_json("-inf") : ordered_json(step.number);
  entry["scores"] = step.scores;
  return entry;
}

ordered_json binding_json(const TaskNode& node) {
  ordered_json entry{{"node", node.name}, {"op", node.op}, {"absorbs", node.absorbs}};
  for (const auto& [name, operand] : {std::pair{"input", &node.input},
                                      {"weights", &node.weights},
                                      {"residual", &node.residual},
                                      {"query", &node.query},
                                      {"key", &node.key},
                                      {"value", &node.value},
                                      {"output", &node.output},
                                      {"sum", &node.sum}}) {
    if (!operand->tensor.empty()) entry[name] = operand_json(*operand);
  }
  for (const auto& [name, fold] : {std::pair{"weights_factor", &node.weights_factor},
                                   {"bias", &node.bias},
                                   {"scale", &node.scale},
                                   {"sum_scale", &node.sum_scale}}) {
    if (!fold->empty()) entry[name] = fold_json(*fold);
  }
  for (const MaskStep& step : node.mask) entry["mask"].push_back(mask_step_json(step));
  for (const TaskNode& part : node.parts) entry["parts"].push_back(binding_json(part));
  return entry;
}

}  // namespace

int64_t flops_of_all_nodes(const TaskList& list) {
  int64_t total = 0;
  for (const Task& task : list.tasks) {
    int64_t flops = 0;
    if (__builtin_mul_overflow(task.workload.flops(), std::ssize(task.nodes), &flops) ||
        __builtin_add_overflow(total, flops, &total)) {
      return std::numeric_limits<int64_t>::max();
    }
  }
  return total;
}

ordered_json to_json(const TaskList& list) {
  ordered_json tasks = ordered_json::array(), skipped = tasks, conversions = tasks;
  for (const Task& task : list.tasks) {
    ordered_json entry{{"workload", to_text(task.workload)},
                       {"flops", task.workload.flops()},
                       {"nodes", node_names(task)}};
    if (task.speed_estimate) entry["speed_estimate"] = true;
    for (const TaskNode& node : task.nodes) {
      if (!node.op.empty()) entry["bindings"].push_back(binding_json(node));
    }
    tasks.push_back(std::move(entry));
  }
  ordered_json fusions = ordered_json::array();
  for (const Task& fusion : list.fusions) {
    fusions.push_back({{"workload", to_text(fusion.workload)}, {"nodes", node_names(fusion)}});
  }
  for (const SkippedNode& node : list.skipped) {
    skipped.push_back({{"node", node.node}, {"reason", node.reason}});
  }
  for (const LayoutConversion& change : list.conversions) {
    conversions.push_back(
        {{"tensor", change.tensor}, {"from", to_text(change.from)}, {"to", to_text(change.to)}});
  }
  return {{"tasks", std::move(tasks)},
          {"fusions", std::move(fusions)},
          {"skipped", std::move(skipped)},
          {"notices", list.notices},
          {"conversions", std::move(conversions)},
          {"total_flops", flops_of_all_nodes(list)}};
}

}  // namespace hone
