// Keeps a kernel's blocks from piling up on the few multiprocessors that are free when it starts.
#pragma once

#include "hone/v1/executable.pb.h"
#include "workload/device.h"

namespace hone::engine {

/// Under dependent launch, blocks go wherever the kernel before has left room. Where that is
/// little, the step gets a copy of its layer that asks for over half of a multiprocessor's shared
/// memory, so that each block has one to itself. Its results are the same.
void spread_blocks(v1::Executable& description, const Device& device);

}  // namespace hone::engine
