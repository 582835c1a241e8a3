// A convolution with its shortcut in float64, as docs/fusions.md defines it.
#ifndef __CUDACC_RTC__
#pragma once
#include "workload/portable/values.h"
#endif
#include "ops/linear/squares.h"

namespace hone::portable {

struct ShortcutJob {
  enum { kFirstWeights = 16, kFirstBias = 17, kFirstInput = 19 };
  LinearJob layers[2];  ///< The shortcut, and then the layer with the epilogue.
};

HONE_PORTABLE void compute(const ShortcutJob& job, const Buffers& buffers) {
  using squares::kSide;
  Buffers operands[2] = {buffers, buffers};
  operands[0].at[LinearJob::kInput] = buffers.at[ShortcutJob::kFirstInput];
  operands[0].at[LinearJob::kWeights] = buffers.at[ShortcutJob::kFirstWeights];
  const Word bias = buffers.at[ShortcutJob::kFirstBias];
  const LinearJob& last = job.layers[1];
  squares::compute_all(
      last, buffers,
      [&](const squares::Square& square, Index further, int first, int every, squares::Sums& sums) {
        for (int i = 0; i < 2; ++i) {
          squares::add_terms(job.layers[i], operands[i], square, further, first, every, sums);
        }
        for (int i = 0; bias != 0 && first == 0 && i < kSide * kSide; ++i) {
          sums[i / kSide][i % kSide] +=
              at<float>(bias, squares::place_in(last, square, 0, i % kSide).channel);
        }
      });
}

HONE_REFERENCE(ShortcutJob)

}  // namespace hone::portable
