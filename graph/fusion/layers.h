// A shaped graph's convolutions, products, attentions and norms, each with its workload and its
// nodes.
#pragma once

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
  /// `output`: see `binding`.
  TensorId input = kAbsent, weights = kAbsent, output = kAbsent, residual = kAbsent;
  TensorId sum = kAbsent;  ///< A norm's second output.
  TaskNode binding;
  bool speed_estimate = false;
  std::vector<Layer> parts;  ///< Of merged products, in the order of their columns.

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

struct FusedGraph {
  std::vector<Layer> layers;  ///< In running order, each subgraph's after its parent's.
  std::vector<Join> joins;
  std::vector<SkippedNode> skipped;
  std::vector<LayoutConversion> conversions;
  std::vector<std::string> notices;
};

/// Reads the precisions and the layout from `options`. Throws kBadInput if a layer is impossible,
/// or needs an input extent that was not given. With `keeps_weights`, no layer has weights that are
/// scaled or joined, so that it can read them where they are.
FusedGraph fuse_layers(const ShapedGraph& shaped, const ImportOptions& options,
                       bool keeps_weights = false);

}  // namespace hone
