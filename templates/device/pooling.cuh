// Pools a tile's outputs, which lie in shared memory: a row of STAGED_PITCH bytes for each pixel,
// with STAGED_CHANNELS channels, and STAGED_LINE rows for each line. The tile is POOLED_LINES by
// POOLED_COLUMNS windows of an image's POOLED_P by POOLED_Q, and holds the pixels from the first
// that lies under one. Tiles whose windows overlap each compute what they share.
using Pooled = Pack<Output, POOL_VECTOR>;

HONE_INLINE Index top_under(Index line) { return most(line * POOL_STRIDE_Y - POOL_PAD_Y, 0); }
HONE_INLINE Index left_under(Index column) { return most(column * POOL_STRIDE_X - POOL_PAD_X, 0); }

/// NaN is the greatest.
HONE_INLINE Pooled greater_of(Pooled a, const Pooled& b) {
  if constexpr (sizeof(Output) == 2 && HONE_ARCH >= 800) {
#pragma unroll
    for (int i = 0; i < Pooled::WORDS; ++i) {
      if constexpr (SAME<Output, f16>) {
        asm("max.NaN.f16x2 %0, %0, %1;" : "+r"(a.words[i]) : "r"(b.words[i]));
      } else {
        asm("max.NaN.bf16x2 %0, %0, %1;" : "+r"(a.words[i]) : "r"(b.words[i]));
      }
    }
  } else {
    float values[POOL_VECTOR];
#pragma unroll
    for (int i = 0; i < POOL_VECTOR; ++i) values[i] = b[i] > a[i] || b[i] != b[i] ? b[i] : a[i];
    a = Pooled::of(values);
  }
  return a;
}

/// `origin` is where the image's first pixel would lie. One that is left out of a maximum may as
/// well be its neighbour within the image, which the window holds too.
HONE_INLINE Pooled pixel_at(const char* origin, Index y, Index x) {
  const Index inner_y = POOL_PADDED ? least(most(y, 0), P - 1) : y;
  const Index inner_x = POOL_PADDED ? least(most(x, 0), Q - 1) : x;
  return Pooled::load_or(!POOL_ZEROS || (inner_y == y && inner_x == x),
                         origin + (inner_y * STAGED_LINE + inner_x) * STAGED_PITCH);
}

HONE_INLINE Pooled pool_window(const char* origin, Index top, Index left) {
  constexpr int UNROLLED_LINES = POOL_Y * POOL_X <= 16 ? POOL_Y : 1;
  Pooled greatest = pixel_at(origin, top, left);
  float sums[POOL_VECTOR] = {};
#pragma unroll UNROLLED_LINES
  for (int y = 0; y < POOL_Y; ++y) {
#pragma unroll
    for (int x = 0; x < POOL_X; ++x) {
      const Pooled values = pixel_at(origin, top + y, left + x);
      if constexpr (!AVERAGES) greatest = greater_of(greatest, values);
#pragma unroll
      for (int i = 0; i < POOL_VECTOR; ++i) sums[i] += values[i] * (1.0f / (POOL_Y * POOL_X));
    }
  }
  return AVERAGES ? Pooled::of(sums) : greatest;
}

struct PooledTile {
  Index group, image, line, column, channel;  ///< The first of each.

  template <int THREADS>
  HONE_INLINE void store(char* pooled, const char* staged, u32 thread) const {
    constexpr u32 VECTORS = STAGED_CHANNELS / POOL_VECTOR;
    const char* origin =
        staged - (top_under(line) * STAGED_LINE + left_under(column)) * STAGED_PITCH;
#pragma unroll 1
    for (u32 item = thread; item < POOLED_LINES * POOLED_COLUMNS * VECTORS; item += THREADS) {
      const int first = item % VECTORS * POOL_VECTOR;
      const Index x = column + int(item / VECTORS % POOLED_COLUMNS);
      const Index y = line + int(item / VECTORS / POOLED_COLUMNS);
      if (y >= POOLED_P || x >= POOLED_Q || channel + first >= K) continue;
      const Pooled result =
          pool_window(origin + first * sizeof(Output), y * POOL_STRIDE_Y - POOL_PAD_Y,
                      x * POOL_STRIDE_X - POOL_PAD_X);
      const Index offset =
          ((image * POOLED_P + y) * POOLED_Q + x) * POOLED_PITCH + group * K + channel;
      if (image < N) result.store(reinterpret_cast<Output*>(pooled) + offset + first);
    }
  }
};
