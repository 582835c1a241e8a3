#include "templates/support/pooling.h"

#include <algorithm>

namespace hone {

int64_t pooled_extent(const Problem& problem, size_t axis) {
  return problem.edges.pooling.value().outputs(axis == 0 ? problem.p : problem.q, axis);
}

/// Eight neighbouring rows then share no bank.
int64_t staged_pitch_bytes(const Problem& problem, int64_t channels) {
  return channels * problem.output.bytes() | 16;
}

void add_pooling(const Problem& problem, const StagedTile& tile, KernelSpec& spec) {
  spec.macros.emplace_back("POOLS", problem.edges.pooling ? "1" : "0");
  if (!problem.edges.pooling) return;
  const Pooling& pooling = *problem.edges.pooling;
  // Large windows are few, so each is shared out more finely.
  const bool is_large = pooling.window[0] * pooling.window[1] > 16;
  const int64_t bits =
      problem.k | problem.pooled_pitch | (is_large ? 4 : 16) / problem.output.bytes();
  spec.files.insert(spec.files.begin(), kPoolingFiles.front());
  spec.more_buffers.emplace_back("char* pooled", Linear::kOutput);
  spec.parameters.insert(spec.parameters.end(),
                         {{"AVERAGES", pooling.averages},
                          {"POOL_Y", pooling.window[0]},
                          {"POOL_X", pooling.window[1]},
                          {"POOL_STRIDE_Y", pooling.stride[0]},
                          {"POOL_STRIDE_X", pooling.stride[1]},
                          {"POOL_PAD_Y", pooling.pad[0]},
                          {"POOL_PAD_X", pooling.pad[1]},
                          {"POOL_PADDED", pooling.pad != Pooling{}.pad},
                          {"POOL_ZEROS", pooling.pads_with_zeros},
                          {"POOL_VECTOR", bits & -bits},
                          {"KEEPS_UNPOOLED", pooling.unpooled_pitch != 0},
                          {"POOLED_P", pooled_extent(problem, 0)},
                          {"POOLED_Q", pooled_extent(problem, 1)},
                          {"POOLED_PITCH", problem.pooled_pitch},
                          {"POOLED_LINES", tile.lines},
                          {"POOLED_COLUMNS", tile.columns},
                          {"STAGED_LINE", tile.line_rows},
                          {"STAGED_CHANNELS", tile.channels},
                          {"STAGED_PITCH", staged_pitch_bytes(problem, tile.channels)}});
}

}  // namespace hone
