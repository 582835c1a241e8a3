// How a GPU's threads share out a generic kernel's work. A CPU walks the points in the same order.
#pragma once

#include <string>

#include "engine/view.h"

namespace hone::engine {

/// Orders list the axes from the outermost in memory to the innermost.
struct Domain {
  Integers shape;
  Integers order;     ///< Of the result.
  int element_bytes;  ///< Of the result.
};

struct Schedule {
  std::string form;  ///< The kernel's type, up to its target.
  int64_t blocks = 0, block_threads = 0;
  int64_t largest_index = 0;
};

/// For kernels/points.cuh. `is_light` lets a thread take several points.
Schedule schedule_points(const Domain& domain, const Integers& operand_order, bool is_light);
/// For kernels/rows.cuh.
Schedule schedule_rows(const Domain& domain, const std::vector<bool>& reduced, bool per_row);

}  // namespace hone::engine
