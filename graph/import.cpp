#include "graph/import.h"

#include <algorithm>
#include <set>
#include <unordered_map>

#include "common/error.h"
#include "common/text.h"
#include "graph/expansion/expand.h"
#include "graph/fusion/layers.h"
#include "graph/onnx/load.h"
#include "graph/onnx/strip.h"
#include "graph/sizes/ranged_layers.h"
#include "graph/sources/darknet.h"
#include "graph/sources/file.h"
#include "graph/sources/format.h"
#include "graph/sources/lines.h"
#include "graph/sources/lists.h"
#include "ops/conv2d/conv2d.h"
#include "ops/operators.h"
#include "workload/range.h"

namespace hone {
namespace {

/// More than anybody reads.
constexpr size_t kMostNotices = 100;

/// Gathers nodes into tasks, and says everything once.
class TaskCollector {
 public:
  void add(const Workload& workload, TaskNode node, bool speed_estimate) {
    if (++nodes_ > kMaxNodes)
      bad_input("the tasks have more than the limit of {} nodes", kMaxNodes);
    const std::string key = to_key(workload);
    const auto [entry, added] = task_of_.try_emplace(key, list_.tasks.size());
    if (added) list_.tasks.push_back({.workload = workload});
    Task& task = list_.tasks[entry->second];
    task.speed_estimate |= speed_estimate;
    for (std::string& name : product_names(node)) products_.insert(std::move(name));
    // A node whose shape does not follow the batch comes again with each batch size.
    if (placed_.emplace(entry->second, node.name).second) task.nodes.push_back(std::move(node));
  }

  void add_fusion(const Workload& workload, const std::string& node) {
    const auto [entry, added] = fusion_of_.try_emplace(to_key(workload), list_.fusions.size());
    if (added) list_.fusions.push_back({.workload = workload});
    if (is_new("fusion", to_key(workload) + node))
      list_.fusions[entry->second].nodes.push_back({node});
  }

  void add(const std::vector<SkippedNode>& skipped) {
    for (const SkippedNode& node : skipped) {
      if (is_new("skipped", node.node)) list_.skipped.push_back(node);
    }
  }

  void add(const std::vector<LayoutConversion>& conversions) {
    for (const LayoutConversion& entry : conversions) {
      if (is_new("conversion", entry.tensor)) list_.conversions.push_back(entry);
    }
  }

  void add(FusedGraph fused) {
    for (Layer& layer : fused.layers) {
      add(layer.workload, std::move(layer.binding), layer.speed_estimate);
    }
    for (const Fusion& each : fused.fusions)
      add_fusion(each.layer.workload, each.layer.binding.name);
    add(fused.skipped);
    add(fused.conversions);
    notice(fused.notices);
  }

  void notice(const std::vector<std::string>& notices) {
    for (const std::string& text : notices) {
      if (list_.notices.size() > kMostNotices || !is_new("notice", text)) continue;
      list_.notices.push_back(list_.notices.size() < kMostNotices ? text
                                                                  : "further notices are left out");
    }
  }

  TaskList finish(const ImportOptions& options) {
    for (const PrecisionRule& rule : options.precision_for) {
      const auto matches = [&](const auto& name) { return matches_glob(rule.glob, name); };
      const auto was_skipped = [&](const auto& node) { return matches_glob(rule.glob, node.node); };
      if (std::ranges::none_of(products_, matches) &&
          std::ranges::none_of(list_.skipped, was_skipped)) {
        bad_input("--precision-for \"{}\" matches no tuned node; `tunectl tasks` lists them",
                  clean_text(rule.glob, 200));
      }
    }
    std::erase_if(list_.fusions,
                  [&](const Task& fusion) { return task_of_.contains(to_key(fusion.workload)); });
    if (list_.tasks.empty() && list_.fusions.empty() && list_.skipped.empty())
      notice({"there is no node to tune"});
    return std::move(list_);
  }

 private:
  bool is_new(const char* kind, const std::string& text) {
    return said_.emplace(kind, text).second;
  }

  TaskList list_;
  std::unordered_map<std::string, size_t> task_of_, fusion_of_;
  std::set<std::pair<size_t, std::string>> placed_;
  std::set<std::string> products_;
  std::set<std::pair<std::string, std::string>> said_;
  size_t nodes_ = 0;
};

std::vector<std::optional<int64_t>> batches_of(const ImportOptions& options) {
  if (options.batches.empty()) return {std::nullopt};
  return {options.batches.begin(), options.batches.end()};
}

/// Tasks need only shapes, so a batch that may be mixed still has likely ones.
std::vector<std::string> guessed_batch_notice(const ShapedGraph& shaped, const FusedGraph& fused) {
  if (!shaped.rebatch) return {};
  for (const Layer& layer : fused.layers) {
    const TensorId output = layer.outputs().front();
    if (shaped.samples[output].kind != SamplePlace::kMixed) continue;
    return {fmt::format("the sizes from \"{}\" on are a guess, which `run` refuses: {}",
                        shaped.graph->nodes[layer.node].name,
                        batch_fault(shaped, output).value_or(""))};
  }
  return {};
}

TaskList graph_tasks(Graph graph, const ImportOptions& options, bool coarse) {
  for (const InputShape& input : options.inputs) graph.drop_default(input.name);
  for (const RangedInput& input : options.ranged_inputs) graph.drop_default(input.name);
  TaskCollector tasks;
  tasks.notice(graph.notices);
  tasks.notice(graph.unsupported);
  if (options.has_ranges()) {
    tasks.add(sizes::ranged_layers(graph, options, coarse));
    return tasks.finish(options);
  }
  for (const std::optional<int64_t> batch : batches_of(options)) {
    Graph expanded = graph;
    expand_nodes(expanded, options.inputs, batch);
    const ShapedGraph shaped = infer_shapes(expanded, options.inputs, batch);
    FusedGraph fused = fuse_layers(shaped, options);
    tasks.notice(shaped.notices);
    tasks.notice(guessed_batch_notice(shaped, fused));
    tasks.add(std::move(fused));
  }
  return tasks.finish(options);
}

Workload with_options(const ListedWorkload& entry, const ImportOptions& options,
                      std::optional<ExtentRange> batch) {
  Workload workload = entry.workload;
  const std::optional<Precision> precision = precision_of(options, entry.name);
  try {
    if (precision && precision != workload.precision())
      workload = in_precision(workload, *precision);
    const auto* conv = workload.as<Conv2d>();
    if (conv == nullptr) return workload;
    ConvShape shape = conv->shape;
    if (options.layout) shape.input_layout = shape.output_layout = *options.layout;
    std::vector<int64_t> least{shape.n, shape.h, shape.w};
    if (workload.is_ranged()) std::ranges::copy(workload.least_sizes(), least.begin());
    if (batch) {
      least[0] = batch->least;
      shape.n = batch->most;
    }
    return {Conv2d(shape, conv->fields()), std::move(least)};
  } catch (const Error& error) {
    bad_input("{}: {}", entry.name, error.what());
  }
}

TaskList list_tasks(const WorkloadList& list, const ImportOptions& options) {
  if (!options.inputs.empty() || !options.ranged_inputs.empty())
    bad_input("--input is for models; a list of workloads has no inputs");
  TaskCollector tasks;
  tasks.notice(list.notices);
  tasks.add(list.skipped);
  for (const std::optional<ExtentRange>& batch : batch_ranges_of(options)) {
    for (const ListedWorkload& entry : list.entries) {
      if (entry.is_fusion) {
        tasks.add_fusion(entry.workload, entry.name);
        continue;
      }
      tasks.add(with_options(entry, options, batch), {.name = entry.name}, false);
      if (batch && entry.workload.as<Conv2d>() == nullptr) {
        tasks.notice({fmt::format(
            "--batch leaves listed {} workloads alone, as they name no batch of inputs",
            entry.workload.op().name())});
      }
    }
  }
  return tasks.finish(options);
}

TaskList source_tasks(std::string_view source, const ImportOptions& options,
                      const Operators& operators, bool coarse) {
  check(options);
  if (!is_text(source)) return graph_tasks(load_graph(source), options, coarse);
  if (source.size() > kMaxSourceBytes) {
    bad_input("the text is past the limit of {} MiB", kMaxSourceBytes >> 20);
  }
  const std::string text = decode_text(source);
  const TextFormat format = text_format(text, operators);
  if (format == TextFormat::kDarknet) return graph_tasks(load_darknet(text), options, coarse);
  if (format == TextFormat::kAutoTvm) return list_tasks(read_autotvm_tasks(text), options);
  if (format == TextFormat::kDeepBench) return list_tasks(read_deepbench(text), options);
  return list_tasks(read_workload_text(text, operators), options);
}

}  // namespace

std::string read_source(const std::filesystem::path& path) {
  SourceFile file(path);
  if (is_text(file.start())) return file.read_all(kMaxSourceBytes);
  refuse_foreign_binary(file.start());
  if (const std::optional<int64_t> size = file.rewind())
    return strip_weights(file.descriptor(), *size);
  return strip_weights(file.read_all(kMaxHeldBytes));
}

Graph load_graph(std::string_view source) {
  if (!is_text(source)) {
    refuse_foreign_binary(source);
    return load_onnx(source);
  }
  const std::string text = decode_text(source);
  if (text_format(text, builtin_operators()) != TextFormat::kDarknet)
    bad_input("the file lists workloads, and is no model");
  return load_darknet(text);
}

TaskList import_tasks(std::string_view source, const ImportOptions& options,
                      const Operators& operators) {
  return source_tasks(source, options, operators, false);
}

std::optional<Workload> check_source(std::string_view source, const ImportOptions& options,
                                     const Operators& operators) {
  const TaskList list = source_tasks(source, options, operators, true);
  return list.tasks.empty() ? std::nullopt : std::optional(list.tasks.front().workload);
}

}  // namespace hone
