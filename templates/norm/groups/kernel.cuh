// Group norm, in three launches: the moments of each channel over some pixels, those of each group,
// and the outputs. A block is ACROSS vectors of channels by DOWN pixels, and a slab is BATCH times
// so many pixels. Each of PARTS blocks takes every PARTS-th slab of its channels.
constexpr int DOWN = THREADS / ACROSS, BANDS = ceil_div(i64(VECTORS), ACROSS);
constexpr int SLABS = ceil_div(PIXELS, DOWN* BATCH);

/// Of some values. Sums of squares would lose a small spread round a large mean.
struct alignas(16) Moments {
  float count = 0, mean = 0, spread = 0;  ///< The last sums the squared distances from the mean.

  HONE_INLINE void merge(const Moments& other) {
    if (other.count == 0) return;
    const float distance = other.mean - mean, before = count;
    count += other.count;
    const float share = before == 0 ? 1 : __fdividef(other.count, count);
    mean += distance * share;
    spread += other.spread + distance * before * share * distance;
  }
};

/// The workspace has each group's moments, and then those of each of its channels' parts.
HONE_INLINE Moments* moments_of(char* workspace, i64 sample, i64 group) {
  return reinterpret_cast<Moments*>(workspace) +
         (sample * GROUPS + group) * (1 + GROUP_CHANNELS * PARTS);
}

/// A thread's channels and pixels.
struct Place {
  int part = blockIdx.x % PARTS, first_vector = blockIdx.x / PARTS % BANDS * ACROSS;
  int vector = first_vector + threadIdx.x % ACROSS, line = threadIdx.x / ACROSS;
  i64 sample = blockIdx.x / PARTS / BANDS;

  HONE_INLINE i64 pixel(int slab, int i) const { return (i64(slab) * BATCH + i) * DOWN + line; }
  HONE_INLINE bool has(int slab, int i) const {
    return vector < VECTORS && line < DOWN && pixel(slab, i) < PIXELS;
  }
  HONE_INLINE i64 offset(int slab, int i) const {
    return (sample * PIXELS + pixel(slab, i)) * CHANNELS + i64(vector) * VECTOR;
  }
  HONE_INLINE void load(const Operands& operands, int slab, Terms<> (&terms)[BATCH]) const {
#pragma unroll
    for (int i = 0; i < BATCH; ++i)
      terms[i] = Terms<>::load(operands, offset(slab, i), has(slab, i));
  }
};

extern "C" __global__ void __launch_bounds__(THREADS)
    hone_norm_part_moments(NORM_PARAMETERS, char* workspace) {
  const Operands operands{NORM_ARGUMENTS};
  const Place place;
  wait_for_predecessor(), release_successor();

  // From the end, which the L2 cache has from the kernel before.
  float count = 0;
  Values means = {}, spreads = {};
#pragma unroll 1
  for (int slab = SLABS - 1 - place.part; slab >= 0; slab -= PARTS) {
    Terms<> terms[BATCH];
    place.load(operands, slab, terms);
#pragma unroll
    for (int i = 0; i < BATCH; ++i) {
      if (!place.has(slab, i)) break;
      const float share = __frcp_rn(++count);
#pragma unroll
      for (int j = 0; j < VECTOR; ++j) {
        const float distance = terms[i][j] - means[j];
        means[j] += distance * share;
        spreads[j] += distance * (terms[i][j] - means[j]);
      }
    }
  }

  __shared__ float counts[THREADS], all_means[THREADS * VECTOR], all_spreads[THREADS * VECTOR];
  counts[threadIdx.x] = count;
#pragma unroll
  for (int j = 0; j < VECTOR; ++j) {
    all_means[threadIdx.x * VECTOR + j] = means[j];
    all_spreads[threadIdx.x * VECTOR + j] = spreads[j];
  }
  __syncthreads();
  for (int column = threadIdx.x; column < ACROSS * VECTOR; column += THREADS) {
    const i64 channel = i64(place.first_vector) * VECTOR + column;
    if (channel >= CHANNELS) break;
    Moments moments;
#pragma unroll 4
    for (int at = column; at < DOWN * ACROSS * VECTOR; at += ACROSS * VECTOR) {
      moments.merge({counts[at / VECTOR], all_means[at], all_spreads[at]});
    }
    moments_of(workspace, place.sample,
               channel / GROUP_CHANNELS)[1 + channel % GROUP_CHANNELS * PARTS + place.part] =
        moments;
  }
}

HONE_INLINE void merge_over_warp(Moments& moments) {
#pragma unroll
  for (int reach = 16; reach > 0; reach /= 2) {
    const auto lower = [&](float value) { return __shfl_down_sync(~0u, value, reach); };
    moments.merge({lower(moments.count), lower(moments.mean), lower(moments.spread)});
  }
}

/// A block for each group of each sample.
extern "C" __global__ void __launch_bounds__(MERGERS)
    hone_norm_group_moments(NORM_PARAMETERS, char* workspace) {
  Moments* const group = moments_of(workspace, 0, blockIdx.x);
  wait_for_predecessor(), release_successor();
  Moments moments;
#pragma unroll 4
  for (i64 i = threadIdx.x; i < GROUP_CHANNELS * PARTS; i += MERGERS) moments.merge(group[1 + i]);
  merge_over_warp(moments);
  __shared__ float warps[32][3];
  if (threadIdx.x % 32 == 0) {
    float* own = warps[threadIdx.x / 32];
    own[0] = moments.count, own[1] = moments.mean, own[2] = moments.spread;
  }
  __syncthreads();
  if (threadIdx.x >= 32) return;
  const float* own = warps[threadIdx.x];
  moments = threadIdx.x < MERGERS / 32 ? Moments{own[0], own[1], own[2]} : Moments{};
  merge_over_warp(moments);
  if (threadIdx.x == 0) group[0] = moments;
}

extern "C" __global__ void __launch_bounds__(THREADS)
    hone_norm_outputs(NORM_PARAMETERS, char* workspace) {
  const Operands operands{NORM_ARGUMENTS};
  const Place place;
  const ChannelConstants constants = ChannelConstants::load(operands, place.vector);
  wait_for_predecessor(), release_successor();
  Values means, factors;
#pragma unroll
  for (int j = 0; j < VECTOR; ++j) {
    const i64 channel = i64(least(place.vector, VECTORS - 1)) * VECTOR + j;
    const Moments group = *moments_of(workspace, place.sample, channel / GROUP_CHANNELS);
    means[j] = group.mean;
    factors[j] = rsqrtf(group.spread * (1.0f / (PIXELS * GROUP_CHANNELS)) + EPSILON);
  }

#pragma unroll 1
  for (int slab = place.part; slab < SLABS; slab += PARTS) {
    Terms<> terms[BATCH];
    place.load(operands, slab, terms);
#pragma unroll
    for (int i = 0; i < BATCH; ++i) {
      if (!place.has(slab, i)) break;
      Values normalised;
#pragma unroll
      for (int j = 0; j < VECTOR; ++j) normalised[j] = (terms[i][j] - means[j]) * factors[j];
      finish(operands, place.offset(slab, i), terms[i], normalised, constants);
    }
  }
}
