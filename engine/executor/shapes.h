// Which of an executable's programs takes the shapes of a pass.
#pragma once

#include <span>

#include "engine/executor/executable.h"

namespace hone::engine {

/// The first that does. There is a shape for each input, or none at all; null stands for the last
/// program's. Throws kBadInput, with the input's name and the shapes that it may have.
int program_for(const v1::Executable& description, std::span<const int64_t* const> shapes);

}  // namespace hone::engine
