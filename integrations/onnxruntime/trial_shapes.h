#pragma once

#include "integrations/onnxruntime/fragment.h"

namespace hone::ort {

/// The shapes at which nodes are judged: likely extents for those that the inputs leave open, and
/// what follows from them. A tensor whose shape the data decides has none. `nodes` are those that
/// could be translated.
Shapes trial_shapes(const Fragments& model, std::span<const int> nodes);

}  // namespace hone::ort
