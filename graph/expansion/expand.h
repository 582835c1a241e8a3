// Spells out the operators that are made of others, so that their products become tasks: Einsum,
// recurrent layers, Scan, an If that its shapes settle, losses, attention, and ONNX Runtime's
// QLinear and fused operators.
#pragma once

#include <optional>
#include <span>

#include "graph/model/graph.h"
#include "graph/options.h"

namespace hone {

/// Call it before infer_shapes, with the same arguments: the graph then suits only those. Tensors
/// keep their ids, and nodes do not. A node that has to stay gets Node::why_whole.
///
/// With `leaves_sizes_open` it spells out only what then holds at other batches and lengths too,
/// and lists in Graph::assumed_extents the other extents that it relied on.
void expand_nodes(Graph& graph, std::span<const InputShape> inputs, std::optional<int64_t> batch,
                  bool leaves_sizes_open = false);

}  // namespace hone
