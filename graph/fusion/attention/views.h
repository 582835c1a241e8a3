// The nodes that only pick and arrange elements, as changes of placement.
#pragma once

#include "graph/fusion/attention/placement.h"
#include "graph/shapes/infer.h"

namespace hone {

/// An attribute in older opsets, and an input in newer ones.
std::optional<Integers> known_list(const ShapedGraph& shaped, const Node& node,
                                   std::string_view attribute, size_t slot);

/// Whether its result has the elements of its first input, in their order.
bool only_reshapes(const ShapedGraph& shaped, const Node& node);
/// Whether each element of its results is one of its first input's.
bool only_arranges(const ShapedGraph& shaped, const Node& node);
/// Of `output`, whose producer only arranges, given its input's. The output must have elements.
std::optional<ElementPlacement> place_output(const ShapedGraph& shaped, TensorId output,
                                             const ElementPlacement& input);

}  // namespace hone
