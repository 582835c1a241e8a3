#pragma once

#include "graph/shapes/infer.h"

namespace hone::engine::counting {

/// How many of a tensor's first rows can reach an output, if a Slice sets a limit. Detectors keep a
/// few hundred of the boxes that survive, so the search for more can stop there.
std::optional<int64_t> rows_needed(const ShapedGraph& shaped, TensorId id);

}  // namespace hone::engine::counting
