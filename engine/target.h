#pragma once

#include <optional>

#include "engine/compiler/plans.h"
#include "engine/executor/executable.h"
#include "runtime/discovery.h"

namespace hone::engine {

/// The device that a model runs on. Reads "cpu", "cuda", "cuda:N" or the name of a device at hand.
/// An empty choice is the first GPU, else the CPU.
LocalDevice choose_target(std::string_view given);

/// The GPU that such a choice names for a saved engine; none leaves it to open_gpu. Throws
/// kBadInput if one of the two is the CPU and the other is not.
std::optional<int> gpu_for_saved(const v1::Executable& description, std::string_view given);

/// With buckets as fine as suit the device, which is as choose_target takes it.
Plans plans_for(const std::filesystem::path& file, const ModelOptions& options,
                std::string_view device);

}  // namespace hone::engine
