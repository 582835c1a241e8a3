// Squeeze and excite. A CLUSTER of blocks takes an image, and each block a SLICE of its K channels:
// their means, their terms of the first layer's C sums, their gates and their outputs. Only those
// terms pass between blocks.
constexpr int VECTOR = 16 / sizeof(Input), VECTORS = SLICE / VECTOR,
              PIXEL_LANES = THREADS / VECTORS;
constexpr int RUN = least(C & -C, VECTOR);  // Of the second layer's terms, in one load.
using Inputs = Pack<Input, VECTOR>;

struct Shared {
  alignas(16) Weight reducing[C][SLICE + VECTOR], gating[SLICE][C];
  alignas(16) float lane_sums[PIXEL_LANES][SLICE], means[SLICE], gates[SLICE], table[3 * SLICE];
  alignas(16) float hidden[C];
  float terms[CLUSTER][C];
};
static_assert(sizeof(Shared) <= SHARED_BYTES);

HONE_INLINE void sync_image() {
  if constexpr (CLUSTER == 1) return __syncthreads();
#if HONE_ARCH >= 900
  asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
#endif
}

/// Sets a value of this block's shared memory in each block of the cluster.
HONE_INLINE void share(float& place, float value) {
  if constexpr (CLUSTER == 1) place = value;
#if HONE_ARCH >= 900
#pragma unroll
  for (int rank = 0; CLUSTER > 1 && rank < CLUSTER; ++rank) {
    asm volatile(
        "{.reg .u32 to; mapa.shared::cluster.u32 to, %0, %1; st.shared::cluster.f32 [to], %2;}" ::
            "r"(shared_address(&place)),
        "r"(rank), "f"(value)
        : "memory");
  }
#endif
}

HONE_CONSTANT int team_for(int sums, int pieces) {
  int team = 1;
  while (team < 32 && 2 * team <= pieces && 2 * team * sums <= THREADS) team *= 2;
  return team;
}

/// Calls `done` with each of SUMS sums of PIECES pieces, which neighbouring threads share.
template <int SUMS, int PIECES, class Piece, class Done>
HONE_INLINE void sum_each(const Piece& piece, const Done& done) {
  constexpr int TEAM = team_for(SUMS, PIECES);
#pragma unroll 1
  for (int first = 0; first < SUMS; first += THREADS / TEAM) {
    const int which = first + threadIdx.x / TEAM;
    float sum = 0;
#pragma unroll 4
    for (int i = threadIdx.x % TEAM; i < PIECES; i += TEAM) sum += piece(least(which, SUMS - 1), i);
#pragma unroll
    for (int distance = TEAM / 2; distance > 0; distance /= 2)
      sum += __shfl_xor_sync(~0u, sum, distance);
    if (which < SUMS && threadIdx.x % TEAM == 0) done(which, sum);
  }
}

template <int COUNT>
HONE_INLINE float dot(const Weight* weights, const float* values) {
  const auto left = Pack<Weight, COUNT>::load(weights);
  const auto right = Pack<float, COUNT>::load(values);
  float sum = 0;
#pragma unroll
  for (int i = 0; i < COUNT; ++i) sum += left[i] * right[i];
  return sum;
}

/// Channels past the last get zeros.
HONE_INLINE void fetch_weights(Shared& shared, const Weight* reducing, const Weight* gating,
                               int first_channel) {
  for (u32 item = threadIdx.x; item < C * VECTORS; item += THREADS) {
    const int row = item / VECTORS, channel = first_channel + item % VECTORS * VECTOR;
    copy_async<16>(shared.reducing[row] + channel - first_channel,
                   reducing + row * K + least(channel, K - VECTOR), channel < K);
    const int element = first_channel * C + item * VECTOR;
    copy_async<16>(shared.gating[0] + item * VECTOR, gating + least(element, K * C - VECTOR),
                   element < K * C);
  }
}

/// Calls `visit` with each of the thread's pixels, BATCH loads at a time.
template <class Visitor>
HONE_INLINE void for_each_pixel(const Input* first, bool has_channels, const Visitor& visit) {
#pragma unroll 1
  for (int start = threadIdx.x / VECTORS; start < PIXELS && has_channels;
       start += BATCH * PIXEL_LANES) {
    Inputs values[BATCH];
#pragma unroll
    for (int i = 0; i < BATCH; ++i) {
      const int pixel = start + i * PIXEL_LANES;
      values[i] = Inputs::load_or(pixel < PIXELS, first + pixel * K);
    }
#pragma unroll
    for (int i = 0; i < BATCH; ++i) {
      if (start + i * PIXEL_LANES < PIXELS) visit(start + i * PIXEL_LANES, values[i]);
    }
  }
}

extern "C" __global__ void __launch_bounds__(THREADS) HONE_KERNEL(HONE_PARAMETERS) {
  extern __shared__ __align__(1024) char bytes[];
  Shared& shared = *reinterpret_cast<Shared*>(bytes);
  const Operands operands(HONE_ARGUMENTS);
  const int rank = blockIdx.x % CLUSTER, first_channel = rank * SLICE;
  const int column = threadIdx.x % VECTORS * VECTOR, lane = threadIdx.x / VECTORS;
  const bool has_channels = lane < PIXEL_LANES && first_channel + column < K;
  const i64 offset = i64(blockIdx.x / CLUSTER) * PIXELS * K + first_channel + column;

  // Load the constants.
  const ChannelTable<SLICE> table{shared.table};
  fetch_weights(shared, first_weights, operands.weights, first_channel);
  table.fetch<THREADS>(operands, 0, first_channel, threadIdx.x);
  commit_copies();
  first::Terms reducing_terms[ceil_div(C, THREADS)];
#pragma unroll
  for (int turn = 0; turn < ceil_div(C, THREADS); ++turn) {
    reducing_terms[turn] = first::Terms::load(first_bias, first_scale,
                                              least(int(threadIdx.x) + turn * THREADS, C - 1));
  }
  if constexpr (CLUSTER > 1) sync_image();  // Every block has started, and can be written to.
  wait_for_predecessor();
  release_successor();

  // Squeeze.
  float sums[VECTOR] = {};
  for_each_pixel(operands.input + offset, has_channels, [&](int, const Inputs& values) {
#pragma unroll
    for (int i = 0; i < VECTOR; ++i) sums[i] += values[i] * (1.0f / PIXELS);
  });
  if (lane < PIXEL_LANES) Pack<float, VECTOR>::of(sums).store(shared.lane_sums[lane] + column);
  wait_for_copies<0>();
  __syncthreads();
  sum_each<SLICE, least(PIXEL_LANES, PIXELS)>(
      [&](int channel, int i) { return shared.lane_sums[i][channel]; },
      [&](int channel, float mean) { shared.means[channel] = mean; });
  __syncthreads();

  // The two layers.
  sum_each<C, VECTORS>(
      [&](int unit, int i) {
        return dot<VECTOR>(shared.reducing[unit] + i * VECTOR, shared.means + i * VECTOR);
      },
      [&](int unit, float sum) { share(shared.terms[rank][unit], sum); });
  sync_image();
#pragma unroll
  for (int turn = 0; turn < ceil_div(C, THREADS); ++turn) {
    const int unit = threadIdx.x + turn * THREADS;
    if (unit >= C) break;
    float sum = 0;
#pragma unroll
    for (int sender = 0; sender < CLUSTER; ++sender) sum += shared.terms[sender][unit];
    shared.hidden[unit] = reducing_terms[turn].finish(sum);
  }
  __syncthreads();
  sum_each<SLICE, C / RUN>(
      [&](int channel, int i) {
        return dot<RUN>(shared.gating[channel] + i * RUN, shared.hidden + i * RUN);
      },
      [&](int channel, float sum) {
        ChannelTerms terms[1];
        table.read(channel, terms);
        shared.gates[channel] = apply_steps(sum, terms[0], 0);
      });
  __syncthreads();

  // Excite.
  const auto gates = Pack<float, VECTOR>::load(shared.gates + column);
  for_each_pixel(operands.input + offset, has_channels, [&](int pixel, const Inputs& values) {
    float results[VECTOR];
#pragma unroll
    for (int i = 0; i < VECTOR; ++i) results[i] = values[i] * gates[i];
    Pack<Output, VECTOR>::of(results).store(operands.output + offset + pixel * K);
  });
}
