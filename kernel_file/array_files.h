#pragma once

#include <filesystem>

#include "authored/definition.h"

namespace hone::authored {

/// Sets the shape and the data from a .npy file. Throws kBadInput unless it holds this type; for
/// bfloat16, which NumPy lacks, that is float32.
void read_npy_values(const std::filesystem::path& path, ElementType type,
                     Definition::Values& values);

}  // namespace hone::authored
