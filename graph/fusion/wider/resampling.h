// Nodes that pool or upsample an NCHW image just as a fused convolution can.
#pragma once

#include "graph/fusion/draft.h"
#include "ops/fused/fused_conv.h"

namespace hone {

struct FoundResampling {
  ConvEdges edges;
  std::vector<NodeId> nodes;
  TensorId output = kAbsent;
};

/// From `reader` on, whose first input is the image.
std::optional<FoundResampling> find_resampling(const FusionContext& context, NodeId reader);

/// Whether the node gives the mean of each channel of each of its input's images.
bool is_global_mean(const FusionContext& context, const Node& node);

}  // namespace hone
