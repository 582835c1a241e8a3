// A product with very few rows, which is all reading of weights. LANES neighbouring threads share
// the terms of one output channel. They read BATCH pieces at a time, and the first batch of
// constant weights while the previous kernel still runs.
constexpr int BLOCK_CHANNELS = THREADS / LANES;
constexpr Index TURN_TERMS = LANES * PIECE;

template <class T>
HONE_INLINE void load_batch(Pack<T, PIECE> (&pieces)[BATCH], const T* line, Index first, int zero) {
#pragma unroll
  for (int i = 0; i < BATCH; ++i) {
    const Index term = first + i * TURN_TERMS;
    pieces[i] = Pack<T, PIECE>::load_or(term < C, line + term, zero);
  }
}

/// Leaves the total of row i in the i-th of a channel's threads.
HONE_INLINE Sum add_lanes(Sum (&sums)[MOST_ROWS], int lane) {
  Sum total = 0;
#pragma unroll
  for (int row = 0; row < MOST_ROWS; ++row) {
#pragma unroll
    for (int reach = least(LANES, 32) / 2; reach > 0; reach /= 2) {
      sums[row] += __shfl_xor_sync(~0u, sums[row], reach);
    }
    if (lane % 32 == row) total = sums[row];
  }
  if constexpr (LANES > 32) {
    __shared__ Sum parts[THREADS];
    parts[threadIdx.x] = total;
    __syncthreads();
#pragma unroll
    for (int warp = 1; warp < LANES / 32; ++warp) {
      if (lane < ROWS) total += parts[threadIdx.x + warp * 32];
    }
  }
  return total;
}

extern "C" __global__ void __launch_bounds__(THREADS) HONE_KERNEL(HONE_PARAMETERS) {
  const Operands operands(HONE_ARGUMENTS);
  const int lane = threadIdx.x % LANES;
  Index group = blockIdx.x;
  const Index channel =
      take_digit(group, ceil_div(K, BLOCK_CHANNELS)) * BLOCK_CHANNELS + threadIdx.x / LANES;
  const Index clamped = least(channel, K - 1);
  const Weight* const line = operands.weights + weight_offset(group, clamped, 0, 0);

  // Load the constants.
  ChannelTerms terms[1];
  ChannelTerms::load(operands, channel_index(group, clamped), terms);
  const int zero = weights_zero_of(operands, group, channel);
  Pack<Weight, PIECE> filter[BATCH];
  if constexpr (!CONSTANT_WEIGHTS) wait_for_predecessor();
  load_batch(filter, line, lane * PIECE, 0);
  if constexpr (CONSTANT_WEIGHTS) wait_for_predecessor();
  release_successor();
  const Position at{0, 0, lane, lane < ROWS};
  const auto addend = load_residual<1>(operands, group, at, channel);

  // Multiply.
  Sum sums[MOST_ROWS] = {};
#pragma unroll 1
  for (Index start = 0; start < C; start += BATCH * TURN_TERMS) {
    const Index first = start + lane * PIECE;
    if (start > 0) load_batch(filter, line, first, 0);
#pragma unroll
    for (int row = 0; row < MOST_ROWS; ++row) {
      if (row >= ROWS) break;
      Pack<Input, PIECE> values[BATCH];
      load_batch(values, operands.input + input_offset(group, 0, 0, row, 0), first,
                 operands.input_zero);
#pragma unroll
      for (int i = 0; i < BATCH * PIECE; ++i) {
        sums[row] += (values[i / PIECE][i % PIECE] - operands.input_zero) *
                     (filter[i / PIECE][i % PIECE] - zero);
      }
    }
  }

  // Reduce and store.
  const Sum total[1] = {add_lanes(sums, lane)};
  store_outputs(operands, group, at, channel, finish(operands, total, terms, addend));
}
