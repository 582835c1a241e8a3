// A norm's own nodes, before what lies round them is taken in.
#pragma once

#include "graph/fusion/draft.h"
#include "ops/norm/norm.h"

namespace hone {

struct FoundNorm {
  NodeId node = kAbsent;  ///< That it goes by.
  TensorId input = kAbsent, output = kAbsent;
  NormKind kind = NormKind::kLayer;
  float epsilon = NormFields::kUsualEpsilon;
  size_t first_axis = 0;  ///< Of those that make a row.
  int64_t groups = 1;
  TensorId scale = kAbsent, bias = kAbsent;
};

/// Whether the node is a norm or a softmax by its operator.
bool is_norm_node(const Node& node);
/// Of such a node, with the Reshape nodes that make a group norm of it. Throws SkipLayer.
FoundNorm read_norm_node(const FusionContext& context, NodeId id);
/// For a node that divides by the root of a mean square.
std::optional<FoundNorm> find_spelled_norm(const FusionContext& context, NodeId id);

}  // namespace hone
