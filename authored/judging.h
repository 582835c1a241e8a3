// The values that an authored kernel is tried on, and how far it may be from its reference.
#pragma once

#include "authored/definition.h"
#include "authored/kernel_operator.h"

namespace hone::authored {

/// The least and the greatest value of an integer type that a double holds exactly.
std::pair<double, double> integer_limits(ElementType type);

/// Throws kBadInput, with the line, if the array cannot be filled or judged. `range` has the values
/// of the argument's ends.
void add_to_judge(Judge& judge, const Definition& definition, const Definition::Argument& argument,
                  const Parameter& array, std::span<const double> range);

}  // namespace hone::authored
