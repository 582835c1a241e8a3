// The values of a knob.
#pragma once

#include "authored/definition.h"

namespace hone::authored {

/// Reads the lists that Kernel Tuner's users write, with no Python: `[1, 2]`, `range(32, 257, 32)`,
/// `[2**i for i in range(6)]`, `list(...)` of one, and sums of them. Throws kBadInput.
std::vector<int64_t> read_python_list(std::string_view text);

/// The values may come in any order, and repeat.
void add_knob(Definition& definition, const Text& name, std::vector<int64_t> values);

}  // namespace hone::authored
