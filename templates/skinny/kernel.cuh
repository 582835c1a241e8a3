// A product of at most 16 rows, which is all reading of weights. The first round of constant
// weights is read while the previous kernel still runs, and a small layer has no other.

/// Adds up the warps' sums, in their order. A thread has one channel, and every ROW_STEP-th row.
class Writer {
  static constexpr int ROW_STEP = THREADS / TILE_N, TURNS = ceil_div(MOST_ROWS, ROW_STEP);

 public:
  HONE_INLINE Writer(const Operands& operands, Index group, Index first_channel)
      : operands_(operands), group_(group), channel_(first_channel + column()) {}

  HONE_INLINE void load_terms() {
    ChannelTerms::load(operands_, channel_index(group_, least(channel_, K - 1)), terms_);
    if constexpr (HAS_GATE) {
      const Index partner = least(channel_ | GATE_RUN, K - 1);
      ChannelTerms::load(operands_, channel_index(group_, partner), partner_terms_);
    }
  }

  HONE_INLINE void load_residuals() {
#pragma unroll
    for (int turn = 0; turn < TURNS; ++turn) {
      residuals_[turn] = load_residual<1>(operands_, group_, position(turn), channel_);
    }
  }

  HONE_INLINE void write(const WarpSums (&parts)[WARPS]) const {
#pragma unroll
    for (int turn = 0; turn < TURNS; ++turn) {
      const Position at = position(turn);
      if (!at.valid) return;
      const Sum sum[1] = {total(parts, at.x, column())};
      if constexpr (HAS_GATE) {
        const Sum partner = total(parts, at.x, column() | GATE_RUN);
        store_outputs(operands_, group_, at, channel_,
                      finish_gated(sum, &partner, terms_, partner_terms_));
      } else {
        store_outputs(operands_, group_, at, channel_,
                      finish(operands_, sum, terms_, residuals_[turn]));
      }
    }
  }

 private:
  static HONE_INLINE int column() { return threadIdx.x % TILE_N; }
  static HONE_INLINE Position position(int turn) {
    const int row = threadIdx.x / TILE_N + turn * ROW_STEP;
    return {0, 0, row, row < ROWS && (!HAS_GATE || is_gate(column()))};
  }
  static HONE_INLINE Sum total(const WarpSums (&parts)[WARPS], int row, int column) {
    Sum sum = parts[0][row][column];
#pragma unroll
    for (int warp = 1; warp < WARPS; ++warp) sum += parts[warp][row][column];
    return sum;
  }

  const Operands& operands_;
  Index group_, channel_;
  ChannelTerms terms_[1], partner_terms_[1];
  Pack<Output, 1> residuals_[TURNS];
};

extern "C" __global__ void __launch_bounds__(THREADS, 1)
    HONE_KERNEL(HONE_PARAMETERS, i64 upcoming_first, i64 upcoming_end) {
  __shared__ __align__(16) WarpSums parts[WARPS];
  const Operands operands(HONE_ARGUMENTS);
  Index group = blockIdx.x;
  const Index first_channel = take_digit(group, ceil_div(K, TILE_N)) * TILE_N;
  Multiplier multiplier(operands, group, first_channel);
  Writer writer(operands, group, first_channel);

  // Load the constants.
  if constexpr (!CONSTANT_WEIGHTS) wait_for_predecessor();
  multiplier.load_first_weights();
  writer.load_terms();
  if constexpr (CONSTANT_WEIGHTS) wait_for_predecessor();
  release_successor();
  writer.load_residuals();
  if (threadIdx.x == 0) Upcoming{upcoming_first, upcoming_end}.prefetch();

  // Multiply.
  multiplier.multiply();

  // Reduce and store.
  multiplier.leave_sums(parts[threadIdx.x / 32]);
  __syncthreads();
  writer.write(parts);
}
