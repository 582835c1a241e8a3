#pragma once

#include "runtime/cuda/driver.h"
#include "runtime/queue.h"

namespace hone {

/// Captures the steps on `stream`, and waits until their graph is on the device.
std::unique_ptr<Recording> record_graph(std::vector<Work> steps, CUstream stream);

}  // namespace hone
