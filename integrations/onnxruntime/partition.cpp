#include "integrations/onnxruntime/partition.h"

#include <algorithm>
#include <numeric>

#include "common/error.h"
#include "engine/compiler/compiler.h"
#include "integrations/onnxruntime/engine_source.h"
#include "integrations/onnxruntime/trial_shapes.h"

namespace hone::ort {
namespace {

using Part = std::vector<int>;

/// As few as can be: a node waits for a later part only if it follows one that is left out.
std::vector<Part> parts_around(const Fragments& model, const Reasons& left_out) {
  std::vector<size_t> stages(model.graph().node_size());
  std::vector<Part> parts;
  for (int node = 0; node < std::ssize(stages); ++node) {
    const bool is_left_out = left_out.contains(node);
    for (const std::string& input : model.inputs_of(node)) {
      const int before = model.producer(input);
      if (before < 0) continue;
      const bool leaves_a_part = is_left_out && !left_out.contains(before);
      stages[node] = std::max(stages[node], stages[before] + (leaves_a_part ? 1 : 0));
    }
    if (is_left_out) continue;
    parts.resize(std::max(parts.size(), stages[node] + 1));
    parts[stages[node]].push_back(node);
  }
  std::erase(parts, Part());
  return parts;
}

/// ONNX Runtime leaves taps past the padding out of the divisor, and the engine counts them.
/// Releases of ONNX's tests side with each.
bool is_disputed_average(const Node& node) {
  return node.op == "AveragePool" && node.integer("ceil_mode", 0) != 0 &&
         node.integer("count_include_pad", 0) != 0 &&
         std::ranges::any_of(node.integers("dilations"), [](int64_t each) { return each > 1; });
}

class Judge {
 public:
  Judge(const Fragments& model, Shapes shapes, const Settings& settings)
      : model_(model), shapes_(std::move(shapes)), settings_(settings) {}

  /// Some of the nodes that keep the compiler from taking a part. Empty if it takes it.
  Reasons blockers_of(const Part& part) const {
    if (Reasons unfit = with_unfit_inputs(part); !unfit.empty()) return unfit;
    try {
      return ask_compiler(part);
    } catch (const Error& error) {
      // Such an error names no node, so the shortest start of the part that has one does.
      std::string reason = error.what();
      const auto has_no_error = [&](size_t last) {
        try {
          ask_compiler(std::span(part).first(last + 1));
          return true;
        } catch (const Error& earlier) {
          reason = earlier.what();
          return false;
        }
      };
      std::vector<size_t> lasts(part.size() - 1);
      std::iota(lasts.begin(), lasts.end(), 0);
      const int node = part[std::ranges::partition_point(lasts, has_no_error) - lasts.begin()];
      return {{node, reason}};
    }
  }

 private:
  Reasons with_unfit_inputs(const Part& part) const {
    Reasons unfit;
    for (const int node : part) {
      for (const std::string& input : model_.inputs_of(node)) {
        const int before = model_.producer(input);
        if (std::ranges::binary_search(part, before) && !unfit.contains(before)) continue;
        const auto type =
            static_cast<DataType>(model_.described(input)->type().tensor_type().elem_type());
        if (!engine::holds(type)) {
          unfit.emplace(node, fmt::format("the engine lacks the type of \"{}\"", input));
        } else if (!shapes_.contains(input)) {
          unfit.emplace(node, fmt::format("the shape of \"{}\" is not known beforehand", input));
        }
      }
    }
    return unfit;
  }

  Reasons ask_compiler(std::span<const int> nodes) const {
    const EngineSource source(model_.extract(nodes, shapes_), settings_);
    const engine::Model model({}, source.model.SerializeAsString(), source.options);
    Reasons blockers;
    const auto block = [&](const Node& node, const std::string& reason) {
      const int number = node_number(node.name);
      if (!std::ranges::binary_search(nodes, number)) bad_input("{}", reason);
      blockers.emplace(number, reason);
    };
    for (const auto& [node, reason] : engine::supported_nodes(model).blockers) block(*node, reason);
    for (const Node& node : model.graph.nodes) {
      if (is_disputed_average(node))
        block(node, "the engine would divide its last window otherwise");
    }
    for (const Layer& layer : model.fused.layers) {
      if (settings_.is_on_gpu() || layer.workload.precision() == Precision::kFp32) continue;
      block(model.graph.nodes[layer.node], "the CPU computes layers in fp32 only");
    }
    return blockers;
  }

  const Fragments& model_;
  Shapes shapes_;
  const Settings& settings_;
};

}  // namespace

Partition partition(const onnx::ModelProto& model, Reasons foreign_nodes,
                    const Settings& settings) {
  const Fragments fragments(model);
  Partition result{.left_out = std::move(foreign_nodes)};
  Part translated;
  for (int node = 0; node < model.graph().node_size(); ++node) {
    if (!result.left_out.contains(node)) translated.push_back(node);
  }
  const Judge judge(fragments, trial_shapes(fragments, translated), settings);
  // A cut makes inputs of what were known values, so every new part is judged again.
  std::set<Part> taken;
  const auto is_taken = [&](const Part& part) { return taken.contains(part); };
  do {
    result.parts = parts_around(fragments, result.left_out);
    for (const Part& part : result.parts) {
      if (is_taken(part)) continue;
      Reasons blockers = judge.blockers_of(part);
      if (blockers.empty()) taken.insert(part);
      result.left_out.merge(blockers);
    }
  } while (!std::ranges::all_of(result.parts, is_taken));
  return result;
}

}  // namespace hone::ort
