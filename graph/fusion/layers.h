// A shaped graph's convolutions, products, attentions and norms, each with its workload and its
// nodes.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "graph/options.h"
#include "graph/shapes/infer.h"
#include "graph/task.h"

namespace hone {

class Linear;

/// Run it in place of the node that gives its output: by then its operands exist. One with several
/// outputs runs for the first of them, and may need constants from later nodes.
struct Layer {
  NodeId node = kAbsent;
  std::vector<NodeId> absorbed;
  Workload workload;
  /// Merged products have only `input`, and `output` if one gates the other. An attention has only
  /// `output`: see `binding`. A fused shortcut's input is its `residual`.
  TensorId input = kAbsent, weights = kAbsent, output = kAbsent, residual = kAbsent;
  TensorId sum = kAbsent;  ///< A second output: a norm's sum, or what a fusion pools.
  TaskNode binding;
  bool speed_estimate = false;
  std::vector<Layer> parts;   ///< Of merged products, in the order of their columns.
  std::vector<Layer> stages;  ///< Of a fused operator: the layers whose constants it takes.

  /// For a convolution or a dense layer.
  const Linear& linear() const;
  bool is_attention() const { return !binding.second_product.empty(); }
  std::vector<TensorId> outputs() const;
};

/// No kernel asks more of an address.
inline constexpr int kOperandAlignmentBytes = 16;

/// A Concat of channels, kept in the tasks' layout, some of whose parts are made in their place in
/// it.
struct Join {
  struct Part {
    TensorId tensor = kAbsent;
    int64_t first_channel = 0;
  };

  TensorId whole = kAbsent;
  ElementType type = ElementType::kF32;
  Layout layout = Layout::kNhwc;
  std::string order;  ///< Of its axes, as the model has them.
  std::vector<Part> parts;
};

/// A layer that could take the place of several launches. Times decide whether it does.
struct Fusion {
  Layer layer;
  std::vector<Workload> replaced;    ///< Of the layers among those launches.
  std::vector<int64_t> moved_bytes;  ///< By each of the others.
  /// Unless it is absent, its output becomes a part of the join that makes this tensor.
  TensorId joined_into = kAbsent;
  int64_t first_channel = 0;
};

struct FusedGraph {
  std::vector<Layer> layers;  ///< In running order, each subgraph's after its parent's.
  std::vector<Join> joins;
  std::vector<Fusion> fusions;  ///< None is among the layers, unless take_fusions has put it there.
  std::vector<SkippedNode> skipped;
  std::vector<LayoutConversion> conversions;
  std::vector<std::string> notices;
};

/// Reads the precisions and the layout from `options`. Throws kBadInput if a layer is impossible,
/// or needs an input extent that was not given. With `keeps_weights`, no layer has weights that are
/// scaled or joined, so that it can read them where they are.
FusedGraph fuse_layers(const ShapedGraph& shaped, const ImportOptions& options,
                       bool keeps_weights = false);

/// Takes those that save any time, the best first where they overlap. Gives whether it took any. A
/// layer that only fed one stays in the list, and is no longer needed.
bool take_fusions(FusedGraph& fused, const std::function<double(const Fusion&)>& saved_us);

}  // namespace hone
