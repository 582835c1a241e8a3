// Finds what could share one launch with a layer, beyond its epilogue. docs/fusions.md lists it.
#pragma once

#include "graph/fusion/draft.h"

namespace hone {

/// `fused` has its layers and joins.
std::vector<Fusion> find_fusions(const FusionContext& context, const ImportOptions& options,
                                 const FusedGraph& fused);

/// What the finders of this folder ask of a graph with its layers.
class LayerMap {
 public:
  LayerMap(const FusionContext& its_context, const FusedGraph& its_layers);

  const FusionContext& context;
  const FusedGraph& fused;
  /// The main graph's convolutions and dense layers of floats, with constant weights.
  std::vector<const Layer*> plain;

  /// Of those. Null if there is none.
  const Layer* writer_of(TensorId id) const;
  /// Whether it is no output, and has one reader.
  bool is_passed_on(TensorId id) const;
  /// Whether it, or a mere view of it, is an output or a layer's operand, and so is stored.
  bool is_stored(TensorId id) const;
  /// The tensor at the end of the views that alone read it.
  TensorId after_views(TensorId id) const;
  int64_t elements(TensorId id) const { return *product(*context.info(id).shape); }

 private:
  std::map<TensorId, const Layer*> writers_;
};

/// Adds the nodes to the layer's, and to its binding's.
void absorb(const Graph& graph, const std::vector<NodeId>& nodes, Layer& layer);

// The finders. Each may throw kBadInput where no workload describes what it has found.

/// With its model's input or output, or with the pooling or upsampling after it. It leaves the
/// nodes that are `spoken_for` alone.
std::optional<Fusion> fuse_edges(const LayerMap& map, const Layer& layer,
                                 const std::vector<bool>& spoken_for);
/// With the depthwise layer before it.
std::optional<Fusion> fuse_separable(const LayerMap& map, const Layer& pointwise);
/// With the layer that gives its residual.
std::optional<Fusion> fuse_shortcut(const LayerMap& map, const Layer& adding);
/// From the node that multiplies an image by its gates.
std::optional<Fusion> fuse_squeeze_excite(const LayerMap& map, NodeId product);

}  // namespace hone
