#include "engine/compiler/model.h"

#include <algorithm>

#include "common/error.h"
#include "common/suggestion.h"
#include "common/text.h"
#include "engine/compiler/counting/bound_counts.h"
#include "graph/expansion/expand.h"
#include "graph/import.h"
#include "graph/sources/format.h"

namespace hone::engine {
namespace {

/// Darknet's last sections decode or score what the network has computed.
bool is_darknet_head(const Node& node) {
  const std::string_view section = node.text("section");
  return section.ends_with("yolo") || section == "region" || section == "detection" ||
         section.starts_with("soft");
}

/// The tensor that a Darknet head reads, if `output` comes from one.
TensorId before_darknet_head(const Graph& graph, TensorId output) {
  for (TensorId id = output; graph.tensors[id].producer != kAbsent;) {
    const Node& node = graph.nodes[graph.tensors[id].producer];
    if (is_darknet_head(node)) return node.input(0);
    if (node.op != "Identity") break;
    id = node.input(0);
  }
  return output;
}

}  // namespace

Model::Model(const std::filesystem::path& file, const ModelOptions& options)
    : Model(file, read_source(file), options) {}

Model::Model(std::filesystem::path file, std::string_view source, const ModelOptions& options,
             Unshaped)
    : path(std::move(file)), borrows_weights(options.borrows_weights) {
  check(options.import);
  is_darknet = is_text(source);
  graph = load_graph(source);
  if (!graph.unsupported.empty()) bad_input("{}", graph.unsupported.front());
  choose_inputs(options);
  index_tensors();
  choose_outputs(options.outputs);
}

Model::Model(std::filesystem::path file, std::string_view source, const ModelOptions& options)
    : Model(std::move(file), source, options, Unshaped()) {
  const ImportOptions& import = options.import;
  if (import.batches.size() > 1 || import.has_ranges()) bad_input("a Model has one size");
  const auto batch = import.batches.empty() ? std::nullopt : std::optional(import.batches[0]);
  const std::vector<InputShape> inputs = input_shapes(options);
  expand_nodes(graph, inputs, batch);
  index_tensors();
  shaped = infer_shapes(graph, inputs, batch);
  for (const TensorId id : outputs) {
    if (const auto fault = batch_fault(shaped, id)) bad_input("{}", *fault);
  }
  if (bound_counts(graph, shaped, outputs)) {
    index_tensors();
    shaped = infer_shapes(graph, inputs, batch);
  }
  fuse(import);
}

Model::Model(const Model& unshaped, sizes::Bucket& bucket, const ImportOptions& options)
    : path(unshaped.path),
      borrows_weights(unshaped.borrows_weights),
      is_darknet(unshaped.is_darknet),
      graph(std::move(bucket.graph)),
      shaped(std::move(bucket.shaped)),
      outputs(std::move(bucket.outputs)),
      notices(unshaped.notices),
      sizes(std::move(bucket.sizes)) {
  shaped.graph = &graph;
  if (sizes->cache || !std::ranges::all_of(sizes->box, &ExtentRange::is_single)) {
    refuse_counts(graph);
  } else if (bound_counts(graph, shaped, outputs)) {
    shaped = infer_shapes(graph, bucket.inputs);
  }
  index_tensors();
  fuse(options);
}

void Model::fuse(const ImportOptions& import) {
  fused = fuse_layers(shaped, import, borrows_weights);
  for (const PrecisionRule& rule : import.precision_for) {
    const auto matches = [&](const Layer& layer) {
      return std::ranges::any_of(product_names(layer.binding), [&](const std::string& name) {
        return matches_glob(rule.glob, name);
      });
    };
    if (std::ranges::any_of(fused.layers, matches)) continue;
    bad_input("--precision-for \"{}\" matches no tuned node; `tunectl tasks` lists them",
              clean_text(rule.glob, 200));
  }
  for (const auto* said : {&graph.notices, &shaped.notices, &fused.notices}) {
    notices.insert(notices.end(), said->begin(), said->end());
  }
}

TensorId Model::find_tensor(std::string_view name) const {
  const auto found = tensors_.find(short_name(name));
  return found == tensors_.end() ? kAbsent : found->second;
}

void Model::choose_inputs(const ModelOptions& options) {
  for (const auto* named : {&options.import.inputs, &options.data_shapes}) {
    for (const InputShape& input : *named) graph.drop_default(input.name);
  }
  for (const RangedInput& input : options.import.ranged_inputs) graph.drop_default(input.name);
  if (options.inputs_may_be_weights) return;
  for (const TensorId id : graph.bodies[0].inputs) graph.tensors[id].holds_weights = false;
}

void Model::index_tensors() {
  const auto add = [&](const std::vector<TensorId>& ids) {
    for (const TensorId id : ids) {
      if (id != kAbsent) tensors_.emplace(graph.tensors[id].name, id);
    }
  };
  add(graph.bodies[0].inputs);
  add(graph.bodies[0].outputs);
  for (const NodeId id : graph.bodies[0].nodes) {
    add(graph.nodes[id].inputs);
    add(graph.nodes[id].outputs);
  }
}

void Model::choose_outputs(const std::vector<std::string>& names) {
  const auto add = [&](TensorId id) {
    if (std::ranges::count(outputs, id) == 0) outputs.push_back(id);
    graph.tensors[id].is_output = true;
  };
  for (const std::string& name : names) {
    if (find_tensor(name) == kAbsent) {
      std::vector<std::string> known;
      for (const auto& entry : tensors_) known.push_back(entry.first);
      bad_input("the model has no tensor \"{}\"{}", clean_text(name, 200),
                did_you_mean(name, known));
    }
    add(find_tensor(name));
  }
  if (!names.empty()) return;
  for (const TensorId id : graph.bodies[0].outputs) {
    add(is_darknet ? before_darknet_head(graph, id) : id);
  }
  if (outputs.empty()) bad_input("the model has no outputs; name some with --output");
  if (is_darknet && std::ranges::count(graph.bodies[0].outputs, outputs.front()) == 0) {
    notices.emplace_back(
        "the outputs are what the [yolo], [region], [detection] or [softmax] sections read");
  }
}

std::vector<InputShape> Model::input_shapes(const ModelOptions& options) const {
  std::vector<InputShape> shapes = options.import.inputs;
  for (InputShape data : options.data_shapes) {
    const TensorId id = find_tensor(data.name);
    if (std::ranges::count(graph.bodies[0].inputs, id) == 0) continue;
    const auto tensor_of = [&](const InputShape& shape) { return find_tensor(shape.name); };
    if (std::ranges::count(shapes, id, tensor_of) != 0) continue;
    if (const auto& declared = graph.tensors[id].declared_shape) {
      if (declared->empty() || declared->size() != data.extents.size()) continue;
      for (size_t axis = 0; axis < declared->size(); ++axis) {
        if ((*declared)[axis].extent.known()) data.extents[axis] = *(*declared)[axis].extent;
      }
    }
    shapes.push_back(std::move(data));
  }
  return shapes;
}

}  // namespace hone::engine
