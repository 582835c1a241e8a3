// Whether this machine can run an executable, and what to say if it cannot.
#pragma once

#include "engine/executor/executable.h"
#include "runtime/processor.h"

namespace hone::engine {

/// `gpu` is as open_gpu takes it. An error names the device that the executable is for.
std::shared_ptr<Processor> processor_for(const v1::Executable& description, std::optional<int> gpu);

/// Runs `load`. If that fails on a driver which is older than the builder's, the error says so.
void with_driver_advice(const v1::Executable::Target& target, const std::function<void()>& load);

}  // namespace hone::engine
