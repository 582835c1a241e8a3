// The author's text, with its constants ahead of it and the checks of its parameters behind. The
// compiler's messages name the author's own files and lines.
#pragma once

#include "authored/instance.h"
#include "authored/kernel.h"
#include "workload/config.h"

namespace hone::authored {

/// A directive by which the next line counts as this one.
std::string line_directive(int64_t line, std::string_view file);

/// For the CPU, its entry point is the author's followed by kByAddresses.
std::string kernel_source(const Definition& definition, std::span<const NamedConstant> constants,
                          const Config& config, std::span<const Passed> arguments);
std::string reference_source(const Definition& definition, const Sizes& sizes,
                             std::span<const Passed> arguments);

}  // namespace hone::authored
