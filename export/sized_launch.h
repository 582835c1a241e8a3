// What a ranged task's `launch_at` has beyond its `launch`: the sizes, and the numbers that follow
// them.
#pragma once

#include "workload/range.h"

namespace hone {

/// The function's name and parameters.
std::string sized_declarator(const std::string& symbol, const Workload& range);
/// Its arguments for one size.
std::string sized_arguments(const Workload& range, const Workload& size);
/// Statements that refuse a size outside the range, and then define the array `sizes`.
std::string sized_opening(const Workload& range);

/// An expression in `sizes` for one number of a launch; nothing if that is the same at every size.
std::optional<std::string> sized_number(const Workload& range, const Kernel& kernel,
                                        SizeRule::Target target, size_t argument, size_t axis);

}  // namespace hone
