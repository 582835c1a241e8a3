// What follows from a decoder's past keys and values.
#pragma once

#include "graph/sizes/space.h"

namespace hone::sizes {

/// All pasts get the length of the first that has one, and a mask gets that plus the new tokens.
/// If that length's range starts at 0 and `data` names no past, the pasts become caches.
void settle_decoder(const Graph& graph, const std::vector<bool>& needed,
                    std::span<const InputShape> data, Space& space);

}  // namespace hone::sizes
