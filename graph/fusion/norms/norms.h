// Makes layers of the norms and softmaxes that the other layers have left.
#pragma once

#include "graph/fusion/draft.h"

namespace hone {

/// One that is an operator of ONNX's, and that no workload describes, is added to those skipped.
void add_norm_layers(FusionContext& context, const ImportOptions& options, FusedGraph& fused);

}  // namespace hone
