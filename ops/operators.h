#pragma once

#include "workload/operators.h"

namespace hone {

/// Those of this folder.
const Operators& builtin_operators();

/// The text of an operator's reference.h, by its path under ops/.
std::string_view reference_file(std::string_view path);
/// The same, with the text of linear/activations.h where it includes that.
std::string reference_with_activations(std::string_view path);

}  // namespace hone
