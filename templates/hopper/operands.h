// How the host describes the operands of TMA and wgmma to a Hopper kernel.
#pragma once

#include "templates/support/program.h"

namespace hone {

struct MapAxis {
  SizeFormula extent, stride_bytes;
  int64_t box;
};

/// Its first axis is `channels`, of which a box has `row_bytes`, swizzled. `rounds` has TMA round
/// each f32 to tf32, which the tensor cores would truncate.
SizedMap tensor_map(const Operand& operand, bool rounds, int64_t channels, int64_t row_bytes,
                    std::initializer_list<MapAxis> axes);

/// Adds PREFIX_KIND, _SUMS, _BIND and _IN0 to _IN5 (see hopper/wgmma.cuh), for a product of 64 rows
/// of `first` with `width` of `second`.
void add_wgmma_macros(std::vector<std::pair<std::string, std::string>>& macros,
                      const std::string& prefix, int64_t width, ElementType first,
                      ElementType second);

}  // namespace hone
