#include "integrations/onnxruntime/trial_shapes.h"

#include "common/error.h"
#include "graph/expansion/expand.h"
#include "graph/import.h"
#include "graph/shapes/infer.h"

namespace hone::ort {
namespace {

/// A batch of one; and a size that suits images and sequences, and can be halved five times.
constexpr int64_t kTrialBatch = 1, kTrialExtent = 224;

/// From what ONNX Runtime knows. A name for an extent counts only if an input has it too.
Shapes declared_shapes(const Fragments& model) {
  Shapes shapes;
  std::map<std::string, int64_t> symbols;
  for (const bool of_inputs : {true, false}) {
    for (const onnx::ValueInfoProto& value : model.graph().value_info()) {
      const auto& tensor = value.type().tensor_type();
      if (!tensor.has_shape() || (model.producer(value.name()) < 0) != of_inputs) continue;
      std::vector<int64_t> extents;
      for (const auto& dim : tensor.shape().dim()) {
        const int64_t likely = extents.empty() ? kTrialBatch : kTrialExtent;
        if (of_inputs && dim.has_dim_param()) symbols.emplace(dim.dim_param(), likely);
        if (dim.has_dim_value()) {
          extents.push_back(dim.dim_value());
        } else if (symbols.contains(dim.dim_param())) {
          extents.push_back(symbols.at(dim.dim_param()));
        } else if (of_inputs) {
          extents.push_back(likely);
        }
      }
      if (std::ssize(extents) == tensor.shape().dim_size()) shapes[value.name()] = extents;
    }
  }
  return shapes;
}

/// Hone follows the arithmetic on shapes, where ONNX Runtime gives up.
void add_inferred_shapes(const Fragments& model, std::span<const int> nodes, Shapes& shapes) {
  const onnx::ModelProto whole = model.extract(nodes, shapes);
  for (const auto& input : whole.graph().input()) {
    if (!shapes.contains(input.name())) return;  // The compiler would assume a batch for it.
  }
  Graph graph = load_graph(whole.SerializeAsString());
  expand_nodes(graph, {}, {});
  const ShapedGraph shaped = infer_shapes(graph);
  for (const NodeId node : graph.bodies[0].nodes) {
    for (const TensorId id : graph.nodes[node].outputs) {
      if (!shaped.info(id).has_shape()) continue;
      shapes.emplace(graph.tensors[id].name, extents_of(*shaped.info(id).shape));
    }
  }
}

}  // namespace

Shapes trial_shapes(const Fragments& model, std::span<const int> nodes) {
  Shapes shapes = declared_shapes(model);
  try {
    add_inferred_shapes(model, nodes, shapes);
  } catch (const Error&) {
    // The node that is the cause is found, and left out, when the parts are judged.
  }
  return shapes;
}

}  // namespace hone::ort
