// Makes one dense layer of those that multiply one input by constant weights: the projections of
// queries, keys and values, or the two halves of a gated activation.
#pragma once

#include <functional>

#include "graph/fusion/draft.h"

namespace hone {

/// `layers` is in running order, and a merged one takes the place of its first part.
/// `without_activation` makes a layer again, and leaves the nodes of its activation free.
void merge_products(FusionContext& context, std::vector<Layer>& layers,
                    const std::function<Layer(const Layer&)>& without_activation);

}  // namespace hone
