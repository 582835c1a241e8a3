// Follows the small tensors that a model computes from its shapes, element by element.
#pragma once

#include "graph/sizes/site.h"

namespace hone::sizes {

/// The elements of the node's result, if it only arranges or computes with sizes and constants.
std::optional<std::vector<Size>> size_arithmetic(const Padder& padder, const Node& node);

}  // namespace hone::sizes
