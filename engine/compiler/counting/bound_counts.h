// Gives fixed shapes to what NonZero, Compress and NonMaxSuppression make, and to all that follows
// from it. Such a tensor is padded to a bound, and its extents become scalars that a pass computes.
#pragma once

#include <span>

#include "graph/shapes/infer.h"

namespace hone::engine {

/// Rewrites the nodes that `outputs` need, and gives whether `shaped` must be inferred again.
/// Tensors keep their ids. An output then comes from a hone.Counted node, with its true elements
/// first. A node that cannot take padding becomes an operator that nothing knows, with its reason.
bool bound_counts(Graph& graph, const ShapedGraph& shaped, std::span<const TensorId> outputs);

/// For a graph that is padded to a bucket's sizes already: gives each such node the reason why it
/// cannot run.
void refuse_counts(Graph& graph);

}  // namespace hone::engine
