// The reference: each output in float64, as docs/workloads.md defines it.
#ifndef __CUDACC_RTC__
#pragma once
#include "workload/portable/values.h"
#endif
#include "ops/linear/squares.h"

namespace hone::portable {

HONE_PORTABLE void compute(const LinearJob& job, const Buffers& buffers) {
  squares::compute_all(
      job, buffers,
      [&](const squares::Square& square, Index further, int first, int every, squares::Sums& sums) {
        squares::add_terms(job, buffers, square, further, first, every, sums);
      });
}

HONE_REFERENCE(LinearJob)

}  // namespace hone::portable
