#pragma once

#include "hone/v1/executable.pb.h"
#include "workload/device.h"

namespace hone::engine {

/// Tells each layer whose kernel takes the hint (templates/device/prefetch.cuh) where the weights
/// of a later one lie. An executable whose weights stay in the L2 cache anyway is left as it is.
void add_prefetches(v1::Executable& description, const Device& device);

}  // namespace hone::engine
