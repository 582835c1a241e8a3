// A depthwise convolution and a 1x1 one. A block takes TILE_M pixels and TILE_N output channels. It
// puts all the depthwise results of its pixels in shared memory, where the 1x1 weights wait, and
// multiplies the two. Names with FIRST are of the depthwise layer.
constexpr int VECTORS = C / VECTOR, PIXEL_LANES = THREADS / VECTORS, FIRST_TAPS = FIRST_R * FIRST_S;
constexpr int ROW_WORDS = C * sizeof(Input) / 4, STEPS = ceil_div(ROW_WORDS, 8);
constexpr int PITCH_WORDS = STEPS * 8 + 4;  // Eight neighbouring rows then share no bank.
constexpr int BLOCKS_N = TILE_N / 8, BLOCKS = ceil_div(TILE_M, 16) * BLOCKS_N;
constexpr int SUMS_PITCH = TILE_N + 8;

struct Shared {
  u32 inputs[TILE_M][PITCH_WORDS], weights[TILE_N][PITCH_WORDS];
  float sums[PARTS][TILE_M][SUMS_PITCH];  // Warps that are to spare divide a sum into PARTS.
  float table[3 * TILE_N];
};
static_assert(sizeof(Shared) <= SHARED_BYTES);

/// A thread's VECTOR channels of the depthwise layer.
class Depthwise {
 public:
  HONE_INLINE Depthwise(const Weight* weights, const float* bias, const float* scale)
      : channel_(threadIdx.x % VECTORS * VECTOR) {
#pragma unroll
    for (int i = 0; i < FIRST_TAPS; ++i) {
      const auto run = Pack<Weight, VECTOR>::load(weights + channel_ * FIRST_TAPS + i * VECTOR);
#pragma unroll
      for (int j = 0; j < VECTOR; ++j) filters_[i * VECTOR + j] = run[j];
    }
#pragma unroll
    for (int i = 0; i < VECTOR; ++i) terms_[i] = first::Terms::load(bias, scale, channel_ + i);
  }

  HONE_INLINE void convolve(const Input* input, Index row, u32* to) const {
    const Index left = take_digit(row, FIRST_Q) * FIRST_STRIDE_X - FIRST_PAD_X;
    const Index top = take_digit(row, FIRST_P) * FIRST_STRIDE_Y - FIRST_PAD_Y;
    const Input* corner = input + ((row * FIRST_H + top) * FIRST_W + left) * C + channel_;
    Pack<Input, VECTOR> window[FIRST_TAPS];
#pragma unroll
    for (int tap = 0; tap < FIRST_TAPS; ++tap) {
      const int y = tap / FIRST_S * FIRST_DILATION_Y, x = tap % FIRST_S * FIRST_DILATION_X;
      window[tap] = Pack<Input, VECTOR>::load_or(
          within(top + y, FIRST_H) && within(left + x, FIRST_W), corner + (y * FIRST_W + x) * C);
    }
    float values[VECTOR] = {};
#pragma unroll
    for (int i = 0; i < VECTOR; ++i) {
#pragma unroll
      for (int tap = 0; tap < FIRST_TAPS; ++tap)
        values[i] += window[tap][i] * filters_[i * FIRST_TAPS + tap];
      values[i] = terms_[i].finish(values[i]);
    }
    Pack<Input, VECTOR>::of(values).store(reinterpret_cast<Input*>(to) + channel_);
  }

 private:
  int channel_;
  float filters_[VECTOR * FIRST_TAPS];
  first::Terms terms_[VECTOR];
};

HONE_INLINE void fetch_weights(Shared& shared, const Operands& operands, Index first_channel) {
  constexpr u32 CHUNKS = ROW_WORDS / 4;
  for (u32 item = threadIdx.x; item < TILE_N * CHUNKS; item += THREADS) {
    const Index channel = least(first_channel + int(item / CHUNKS), K - 1);
    copy_async<16>(
        shared.weights[item / CHUNKS] + item % CHUNKS * 4,
        reinterpret_cast<const char*>(operands.weights + channel * C) + item % CHUNKS * 16, true);
  }
}

/// One part of the sums of a block of 16 pixels by 8 channels.
HONE_INLINE void multiply(Shared& shared, u32 block, u32 part) {
  const u32 quad = threadIdx.x % 32 / 4, place = threadIdx.x % 4;
  const u32 row = block / BLOCKS_N * 16 + quad, column = block % BLOCKS_N * 8;
  const u32* const upper = shared.inputs[least(row, TILE_M - 1u)] + place;
  const u32* const lower = shared.inputs[least(row + 8, TILE_M - 1u)] + place;
  const u32* const weights = shared.weights[column + quad] + place;
  Sum sums[4] = {};
#pragma unroll 4
  for (u32 word = part * 8; word < ROW_WORDS; word += PARTS * 8) {
    const bool whole = ROW_WORDS % 8 == 0 || word + 4 < ROW_WORDS;
    const u32 a[4] = {upper[word], lower[word], whole ? upper[word + 4] : 0,
                      whole ? lower[word + 4] : 0};
    const u32 b[2] = {weights[word], whole ? weights[word + 4] : 0};
    multiply_add(sums, Fragment<4>::of(a), Fragment<2>::of(b));
  }
#pragma unroll
  for (int half = 0; half < 2; ++half) {
    const float two[2] = {sums[2 * half], sums[2 * half + 1]};
    if (row + 8 * half < TILE_M)
      Pack<float, 2>::of(two).store(shared.sums[part][row + 8 * half] + column + 2 * place);
  }
}

/// A thread's outputs. Their residuals are loaded ahead.
class Writer {
  static constexpr u32 RUNS = TILE_N / RUN, TURNS = ceil_div(TILE_M * RUNS, THREADS);

 public:
  HONE_INLINE Writer(const Operands& operands, Index first_row, Index first_channel)
      : first_row_(first_row), first_channel_(first_channel) {
#pragma unroll
    for (int turn = 0; turn < TURNS; ++turn) {
      residuals_[turn] =
          load_residual<RUN>(operands, 0, position(turn), first_channel + column(turn));
    }
  }

  HONE_INLINE void write(const Operands& operands, Shared& shared) const {
#pragma unroll
    for (int turn = 0; turn < TURNS; ++turn) {
      if (row(turn) >= TILE_M) break;
      float totals[RUN] = {};
#pragma unroll
      for (int part = 0; part < PARTS; ++part) {
        const auto sums = Pack<float, RUN>::load(shared.sums[part][row(turn)] + column(turn));
#pragma unroll
        for (int i = 0; i < RUN; ++i) totals[i] += sums[i];
      }
      ChannelTerms terms[RUN];
      ChannelTable<TILE_N>{shared.table}.read(column(turn), terms);
      store_outputs(operands, 0, position(turn), first_channel_ + column(turn),
                    finish(operands, totals, terms, residuals_[turn]));
    }
  }

 private:
  static HONE_INLINE int row(int turn) { return (threadIdx.x + turn * THREADS) / RUNS; }
  static HONE_INLINE int column(int turn) { return (threadIdx.x + turn * THREADS) % RUNS * RUN; }
  HONE_INLINE Position position(int turn) const {
    Position at = Position::at({}, first_row_ + row(turn));
    at.valid &= row(turn) < TILE_M;
    return at;
  }

  Index first_row_, first_channel_;
  Pack<Output, RUN> residuals_[TURNS];
};

extern "C" __global__ void __launch_bounds__(THREADS) HONE_KERNEL(HONE_PARAMETERS) {
  extern __shared__ __align__(1024) char bytes[];
  Shared& shared = *reinterpret_cast<Shared*>(bytes);
  const Operands operands(HONE_ARGUMENTS);
  Index down = blockIdx.x;
  const Index first_channel = take_digit(down, ceil_div(K, TILE_N)) * TILE_N,
              first_row = down * TILE_M;

  // Load the constants.
  fetch_weights(shared, operands, first_channel);
  ChannelTable<TILE_N>{shared.table}.fetch<THREADS>(operands, 0, first_channel, threadIdx.x);
  commit_copies();
  const Depthwise depthwise(first_weights, first_bias, first_scale);
  wait_for_predecessor();
  release_successor();
  const Writer writer(operands, first_row, first_channel);

  // Convolve each channel by itself.
  if (threadIdx.x < PIXEL_LANES * VECTORS) {
#pragma unroll PIXELS_AT_ONCE
    for (int turn = 0; turn < ceil_div(TILE_M, PIXEL_LANES); ++turn) {
      const int pixel = threadIdx.x / VECTORS + turn * PIXEL_LANES;
      if (pixel < TILE_M)
        depthwise.convolve(operands.input, least(first_row + pixel, ROWS - 1),
                           shared.inputs[pixel]);
    }
  }
  wait_for_copies<0>();
  __syncthreads();

  // Multiply, and store.
#pragma unroll 1
  for (u32 item = threadIdx.x / 32; item < BLOCKS * PARTS; item += THREADS / 32) {
    multiply(shared, item % BLOCKS, item / BLOCKS);
  }
  __syncthreads();
  writer.write(operands, shared);
}
