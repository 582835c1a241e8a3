// A convolution with few input channels. All of a block's weights stay in shared memory. For each
// tile of TILE_Y x TILE_X outputs, the input patch under it is loaded once, and mma.sync's operands
// are picked from the patch word by word. An image has TILES_Y x TILES_X of all the TILES.
constexpr int LINE_PITCH = PATCH_X * PIXEL_PITCH;  // In words, like PIXEL_PITCH.

struct Tile {
  Index image, down, across, y, x;

  HONE_INLINE explicit Tile(Index index) {
    across = take_digit(index, TILES_X), down = take_digit(index, TILES_Y), image = index;
#if POOLS
    y = top_under(down * POOLED_LINES), x = left_under(across * POOLED_COLUMNS);
#else
    y = down * TILE_Y, x = across * TILE_X;
#endif
  }
};

/// Holds the next patch in registers while this one is multiplied.
class PatchLoader {
  static constexpr int ITEM_WORDS = least(PIXEL_WORDS, 4), ITEM_TERMS = ITEM_WORDS * WORD_TERMS;
  static constexpr int PIXEL_ITEMS = PIXEL_WORDS / ITEM_WORDS;
  static constexpr int ITEMS = PATCH_Y * PATCH_X * PIXEL_ITEMS, TURNS = ceil_div(ITEMS, THREADS);
  static constexpr int PIECES = ceil_div(least(C, ITEM_TERMS), PIECE);
  static constexpr int HELD_TERMS = (ITEM_WORDS == 3 ? 4 : ITEM_WORDS) * WORD_TERMS;
  using Piece = Pack<StoredInput, PIECE>;

 public:
  HONE_INLINE void fetch(const Operands& operands, Index group, const Tile& tile) {
#pragma unroll
    for (int turn = 0; turn < TURNS; ++turn) {
      const u32 item = threadIdx.x + turn * THREADS, pixel = item / PIXEL_ITEMS;
      const Index y = tile.y * STRIDE_Y - PAD_Y + int(pixel / PATCH_X);
      const Index x = tile.x * STRIDE_X - PAD_X + int(pixel % PATCH_X);
      const int first = item % PIXEL_ITEMS * ITEM_TERMS;
      const bool present = item < ITEMS && within(y, H) && within(x, W);
      const auto* from = reinterpret_cast<const StoredInput*>(operands.input) +
                         input_offset(group, tile.image, y, x, first);
#pragma unroll
      for (int i = 0; i < PIECES; ++i) {
        held_[turn][i] = Piece::load_or(present && first + i * PIECE < C,
                                        from + i * PIECE * X_CHANNEL, operands.input_zero);
      }
    }
  }

  HONE_INLINE void place(u32* patch) const {
#pragma unroll
    for (int turn = 0; turn < TURNS; ++turn) {
      const u32 item = threadIdx.x + turn * THREADS;
      if (item >= ITEMS) break;
      const auto terms = joined(held_[turn]);
      u32* to = patch + item / PIXEL_ITEMS * PIXEL_PITCH + item % PIXEL_ITEMS * 4;
      if constexpr (ITEM_WORDS == 3) {
#pragma unroll
        for (int i = 0; i < ITEM_WORDS; ++i) to[i] = terms.words[i];
      } else {
        terms.store(to);
      }
    }
  }

 private:
  template <class Stored>
  static HONE_INLINE Pack<Input, HELD_TERMS> joined(const Pack<Stored, PIECE> (&pieces)[PIECES]) {
    if constexpr (SAME<Stored, Input>) {
      auto terms = Pack<Input, HELD_TERMS>::filled(0);
#pragma unroll
      for (int i = 0; i < PIECES; ++i) terms.insert(i * PIECE, pieces[i]);
      return terms;
    } else {
      float values[HELD_TERMS] = {};
#pragma unroll
      for (int i = 0; i < PIECES * PIECE; ++i) values[i] = pieces[i / PIECE][i % PIECE];
      return Pack<Input, HELD_TERMS>::of(values);
    }
  }

  Piece held_[TURNS][PIECES];
};

/// Where a word of a round lies from the first.
HONE_INLINE int word_offset(u32 word) {
  const u32 tap = word / PIXEL_WORDS;
  return tap / S * DILATION_Y * LINE_PITCH + tap % S * DILATION_X * PIXEL_PITCH +
         word % PIXEL_WORDS;
}

using Sums = Sum[BLOCKS_M][BLOCKS_N][4];

HONE_INLINE void multiply_round(Sums& sums, const u32* const (&windows)[BLOCKS_M][2], int shift,
                                const char* filter) {
  const u32 lane = threadIdx.x % 32;
#pragma unroll
  for (int step = 0; step < ROUND_STEPS; ++step) {
    Fragment<4> a[BLOCKS_M];
#pragma unroll
    for (int m = 0; m < BLOCKS_M; ++m) {
      u32 words[4];
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        const u32 first = step * 8 + i / 2 * 4;
        const int offset =
            PIXEL_WORDS % 4 == 0 ? word_offset(first) + lane % 4 : word_offset(first + lane % 4);
        const bool present =
            first + 4 <= ROUND_WORDS || (first < ROUND_WORDS && first + lane % 4 < ROUND_WORDS);
        words[i] = present ? windows[m][i % 2][shift + offset] : 0;
      }
      a[m] = Fragment<4>::of(words);
    }
#pragma unroll
    for (int n = 0; n < BLOCKS_N; ++n) {
      const auto words = Pack<u32, 2>::load(filter + (step * BLOCKS_N + n) * 256 + lane * 8);
      const auto b = Fragment<2>::of(words.words);
#pragma unroll
      for (int m = 0; m < BLOCKS_M; ++m) multiply_add(sums[m][n], a[m], b);
    }
  }
}

/// Sums the 16 * BLOCKS_M pixels of the tile from `first_pixel` on.
HONE_INLINE void multiply(Sums& sums, const u32* patch, const char* filter, u32 first_pixel) {
  const u32 lane = threadIdx.x % 32;
  const u32* windows[BLOCKS_M][2];
#pragma unroll
  for (int i = 0; i < 2 * BLOCKS_M; ++i) {
    const u32 pixel = least(first_pixel + i * 8 + lane / 4, TILE_Y * TILE_X - 1u);
    windows[i / 2][i % 2] =
        patch + pixel / TILE_X * STRIDE_Y * LINE_PITCH + pixel % TILE_X * STRIDE_X * PIXEL_PITCH;
  }
#pragma unroll 1
  for (int round = 0; round < ROUNDS; ++round) {
    multiply_round(sums, windows, round * DILATION_Y * LINE_PITCH,
                   filter + round * (FRAGMENT_BYTES / ROUNDS));
  }
}

struct Channels {
  Index group, first;
  ChannelTable<TILE_N> table;
  const int* weight_sums;
  char* staged;  ///< For pooling.
};

HONE_INLINE void write(const Sums& sums, const Operands& operands, const Channels& channels,
                       const Tile& tile, u32 first_pixel) {
  const u32 lane = threadIdx.x % 32;
#pragma unroll
  for (int i = 0; i < TILE_N / 4; i += VECTOR) {
    const int column = channel_of(i / 2, lane % 4 * 2 + i % 2);
    ChannelTerms terms[VECTOR];
    channels.table.read(column, terms);
    const auto weight_sums = Pack<int, VECTOR>::load_or(INPUT_ZERO, channels.weight_sums + column);
#pragma unroll
    for (int m = 0; m < 2 * BLOCKS_M; ++m) {
      const u32 pixel = first_pixel + m * 8 + lane / 4;
      const Index y = tile.y + pixel / TILE_X, x = tile.x + pixel % TILE_X;
      const Position at{tile.image, y, x, pixel < TILE_Y * TILE_X && y < P && x < Q};
      Sum run[VECTOR];
#pragma unroll
      for (int j = 0; j < VECTOR; ++j) {
        run[j] = sums[m / 2][(i + j) / 2][m % 2 * 2 + (i + j) % 2];
        if constexpr (INPUT_ZERO) run[j] -= operands.input_zero * weight_sums[j];
      }
      const Index channel = channels.first + column;
      const auto residual = load_residual<VECTOR>(operands, channels.group, at, channel);
      const auto outputs = finish(operands, run, terms, residual);
#if POOLS
      if (pixel < TILE_Y * TILE_X) {
        outputs.store(channels.staged + pixel * STAGED_PITCH + column * sizeof(Output));
      }
      if constexpr (!KEEPS_UNPOOLED) continue;
#endif
      store_outputs(operands, channels.group, at, channel, outputs);
    }
  }
}

extern "C" __global__ void __launch_bounds__(THREADS) HONE_KERNEL(HONE_PARAMETERS) {
  extern __shared__ __align__(1024) char shared[];
  u32* const patch = reinterpret_cast<u32*>(shared + FILTER_BYTES + ChannelTable<TILE_N>::BYTES);
  const Operands operands(HONE_ARGUMENTS);
  Index index = blockIdx.x;
  const Index filter = take_digit(index, GROUPS * TILES_N);
  const Channels channels{filter / TILES_N,
                          filter % TILES_N * TILE_N,
                          {reinterpret_cast<float*>(shared + FILTER_BYTES)},
                          reinterpret_cast<const int*>(shared + FRAGMENT_BYTES),
                          shared + STAGED_OFFSET};

  // Load the constants, then the first patch.
  for (int byte = threadIdx.x * 16; byte < FILTER_BYTES; byte += THREADS * 16) {
    copy_async<16>(shared + byte, packed + PACKED_OFFSET + i64(filter) * FILTER_BYTES + byte, true);
  }
  channels.table.fetch<THREADS>(operands, channels.group, channels.first, threadIdx.x);
  commit_copies();
  wait_for_predecessor();
  release_successor();
  PatchLoader loader;
  loader.fetch(operands, channels.group, Tile(index));
  wait_for_copies<0>();

  while (true) {
    loader.place(patch);
    __syncthreads();
    const Tile tile(index);
    index += WALKERS;
    const bool more = WALKERS < TILES && index < TILES;
    if (more) loader.fetch(operands, channels.group, Tile(index));
#pragma unroll 1
    for (u32 pixel = threadIdx.x / 32 * 16 * BLOCKS_M; pixel < TILE_Y * TILE_X;
         pixel += THREADS / 2 * BLOCKS_M) {
      Sums sums = {};
      multiply(sums, patch, shared, pixel);
      write(sums, operands, channels, tile, pixel);
    }
    if (more || POOLS) __syncthreads();
#if POOLS
    PooledTile{channels.group, tile.image, tile.down * POOLED_LINES, tile.across * POOLED_COLUMNS,
               channels.first}
        .store<THREADS>(pooled, channels.staged, threadIdx.x);
#endif
    if (!more) return;
  }
}
