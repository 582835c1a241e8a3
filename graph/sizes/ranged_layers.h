// The layers of a model whose sizes vary, with the ranged workloads that serve all its buckets.
#pragma once

#include "graph/fusion/layers.h"

namespace hone::sizes {

/// A node comes once for each of its workloads, from the smallest. Only `layers`, `skipped`,
/// `conversions` and `notices` are filled in, and tensors go only by their names. `coarse` is as
/// make_buckets takes it.
FusedGraph ranged_layers(const Graph& model, const ImportOptions& options, bool coarse);

}  // namespace hone::sizes
