#pragma once

#include "workload/open_operator.h"

namespace hone {

/// The operators that a user's kernel may implement. docs/kernels.md lists their constants.
std::vector<OpenOperator> open_operators();

}  // namespace hone
