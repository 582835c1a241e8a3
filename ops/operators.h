#pragma once

#include "workload/operators.h"

namespace hone {

/// Those of this folder.
const Operators& builtin_operators();

/// The text of an operator's reference.h, by its path under ops/.
std::string_view reference_file(std::string_view path);
/// The same, with the text of each header of ops/ where it includes that.
std::string reference_source(std::string_view path);

}  // namespace hone
