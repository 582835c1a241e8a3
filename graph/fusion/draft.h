// A layer while it is being put together, and the steps that do so.
#pragma once

#include <stdexcept>

#include "graph/fusion/layers.h"
#include "graph/model/layer_ops.h"
#include "ops/conv2d/conv2d.h"
#include "ops/dense/dense.h"

namespace hone {

/// No workload describes the node. The text says why, and what to do.
class SkipLayer : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Whether it only gives its first input another shape.
bool is_view(const Node& node);

/// Questions that the steps ask of the graph.
class FusionContext {
 public:
  FusionContext(const ShapedGraph& shaped_graph, Layout task_layout);

  const ShapedGraph& shaped;
  const Graph& graph;
  const Layout layout;
  bool keeps_weights = false;  ///< As fuse_layers has it.
  std::vector<bool> claimed;   ///< By NodeId: some layer computes it.

  /// By TensorId: it must exist, as an output of a graph or an operand of a layer.
  std::vector<bool> kept;

  /// Marks the nodes that the layer computes.
  void claim(const Layer& layer, bool is_claimed = true);

  const TensorInfo& info(TensorId id) const { return shaped.info(id); }
  /// Null for an input, a weight or kAbsent.
  const Node* producer(TensorId id) const;
  /// The nodes that read its values. One that takes only its shape or type does not count.
  const std::vector<NodeId>& readers(TensorId id) const { return readers_[id]; }
  /// kAbsent if it is an output, or has another number of readers than one.
  NodeId only_reader(TensorId id) const;
  /// Whether the layer at `layer` may absorb this node, which lies after it.
  bool is_free(NodeId id, NodeId layer) const;
  /// Whether a zero point may be other than 0.
  bool may_be_nonzero(TensorId zero_point) const;
  bool is_single_value(TensorId id) const;
  /// Whether the scale and zero point of a QuantizeLinear or DequantizeLinear are constants.
  bool has_constant_scale(const Node& node) const;

 private:
  std::vector<std::vector<NodeId>> readers_;
};

struct Draft : Layer {
  const LayerOp* op = nullptr;
  /// The workload is made from these last: the fields, and the shape of the kind of `op`.
  LinearFields fields;
  ConvShape conv;
  DenseShape dense;
  bool quantised = false;           ///< An int8 workload whose scales the model gives.
  bool model_is_quantised = false;  ///< Whatever precision was asked for.
  bool takes_activations = true;
  std::vector<std::string> notices;

  bool convolves() const { return op->kind == LayerKind::kConv; }
};

/// The order of a tensor's axes after and before a Transpose.
std::string order_after(const Node& transpose, std::string_view order);
std::string order_before(const Node& transpose, std::string_view order);
/// Of an image with these axes, if it is one of ours.
std::optional<Layout> layout_of(std::string_view order);

/// Binds the input and the weights, and sets the workload's extents and precision. Throws
/// SkipLayer.
void bind_operands(const FusionContext& context, std::optional<Precision> asked, Draft& draft);
/// Absorbs what follows the node, and binds the output.
void fuse_epilogue(const FusionContext& context, Draft& draft);

/// Gives a pitch to each layer that writes or reads a part.
std::vector<Join> place_joins(const FusionContext& context, std::vector<Layer>& layers);

std::vector<LayoutConversion> find_conversions(const FusionContext& context,
                                               const std::vector<Layer>& layers);

}  // namespace hone
