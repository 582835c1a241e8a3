// The host's side of device/pooling.cuh.
#pragma once

#include "templates/support/program.h"

namespace hone {

inline constexpr auto kPoolingFiles =
    std::to_array<std::string_view>({"device/pooling.cuh", "support/pooling.cpp"});

/// Of a problem with pooling: its windows along an axis.
int64_t pooled_extent(const Problem& problem, size_t axis);

/// How a tile lies in shared memory.
struct StagedTile {
  int64_t lines = 1, columns = 1;  ///< Of windows.
  int64_t line_rows = 1, channels = 1;
};

int64_t staged_pitch_bytes(const Problem& problem, int64_t channels);

/// Sets the macro POOLS. With pooling, the kernel also gets the file, and a parameter `pooled`.
void add_pooling(const Problem& problem, const StagedTile& tile, KernelSpec& spec);

}  // namespace hone
