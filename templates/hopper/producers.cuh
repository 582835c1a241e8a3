// Two threads feed the rings. They are apart so that constant weights can flow while the input
// still waits for the previous kernel.
#if HAS_SHORTCUT
/// Where a tile's rows begin in the shortcut's input.
struct ShortcutRows {
  static constexpr int FIRST_TERM = ceil_div(C, CHUNK_TERMS) * CHUNK_TERMS;
  int first, image, y, x;

  HONE_INLINE explicit ShortcutRows(const Tile& tile) : first(tile.first_row) {
    Index row = least(first, GRID_ROWS - 1);
    x = take_digit(row, SHORTCUT_Q) * SHORTCUT_STRIDE_X;
    y = take_digit(row, SHORTCUT_P) * SHORTCUT_STRIDE_Y;
    image = row;
  }
  HONE_INLINE void load(u32 to, u32 barrier, const TensorMap& map, int term) const {
    if constexpr (SHORTCUT_IS_MATRIX) {
      load_box(to, barrier, map, term - FIRST_TERM, first, 0);
    } else {
      load_pixels(to, barrier, map, term - FIRST_TERM, x, y, image, 0, 0);
    }
  }
};
#endif

HONE_INLINE void produce_inputs(InputRing ring, const TensorMap& map,
                                const TensorMap& shortcut_map) {
  for (int turn = 0; Tile::exists(turn); ++turn) {
    const Tile tile(turn);
    const Position at = position_of(least(tile.first_row, GRID_ROWS - 1));
    const int x = at.x * STRIDE_X - PAD_X, y = at.y * STRIDE_Y - PAD_Y;
#if HAS_SHORTCUT
    const ShortcutRows shortcut(tile);
#endif
    if (turn == 0) wait_for_predecessor(), release_successor();
#pragma unroll UNROLL
    for (int i = 0; i < MOST_STEPS; ++i) {
      if (!tile.has_step(i)) break;
      if (!tile.loads_input(i)) continue;
      if constexpr (REUSES_INPUTS) ring.wait_until_empty();
      arrive_expecting(ring.full(), X_SLABS * X_ROWS * ROW_BYTES);
#pragma unroll
      for (int slab = 0; slab < X_SLABS; ++slab) {
        const u32 to = ring.data() + slab * X_SLAB_BYTES, tap = HALO ? 0 : tile.tap(i, slab);
        const int channel = tile.first_term(i, slab);
#if HAS_SHORTCUT
        if (channel >= shortcut.FIRST_TERM) {
          shortcut.load(to, ring.full(), shortcut_map, channel);
          continue;
        }
#endif
        if constexpr (IS_MATRIX) {
          load_box(to, ring.full(), map, channel, tile.first_row, GROUPED_INPUT ? tile.group : 0);
        } else {
          load_pixels(to, ring.full(), map, tile.group * X_GROUP + channel, x, y, at.image,
                      tap % S * DILATION_X, tap / S * DILATION_Y);
        }
      }
      ring.advance();
    }
  }
}

/// With MULTICAST, each block of a cluster loads its share of the weights for all of them.
HONE_INLINE void load_weights(u32 to, u32 barrier, const TensorMap& map, const Tile& tile, int term,
                              int tap) {
  const int group = W_GROUP ? tile.group : 0;
  if constexpr (W_SPAN > 0) {
#pragma unroll
    for (int byte = 0; byte < TILE_N * sizeof(Weight); byte += W_SPAN) {
      load_box(to + byte * CHUNK_TERMS, barrier, map, tile.first_channel + byte / sizeof(Weight),
               term, group);
    }
  } else {
    const int line = MULTICAST > 1 ? cluster_rank() * (TILE_N / MULTICAST) : 0;
#pragma unroll
    for (int part = 0; part < PARTS; ++part) {
      const u32 lines = to + part * W_PART_BYTES + line * ROW_BYTES;
      const int channel = tile.first_channel + line;
      // A gated layer's map has the runs of both halves, in place of taps and groups.
      HAS_GATE
      ? load_box<MULTICAST>(lines, barrier, map, term, 0, 0, channel / (2 * GATE_RUN), part)
      : load_box<MULTICAST>(lines, barrier, map, term, channel, tap, group, part);
    }
  }
}

/// RESIDENT weights are loaded once: every tile of the block has the same, and they fit the ring.
HONE_INLINE void produce_weights(WeightRing ring, const TensorMap& map) {
  if constexpr (!CONSTANT_WEIGHTS) wait_for_predecessor();
  for (int turn = 0; RESIDENT ? turn == 0 : Tile::exists(turn); ++turn) {
    const Tile tile(turn);
#pragma unroll 1
    for (int i = 0; i < tile.steps; ++i) {
      if constexpr (REUSES_WEIGHTS) ring.wait_until_empty();
      arrive_expecting(ring.full(), BUNDLE * W_SLAB_BYTES);
#pragma unroll
      for (int slab = 0; slab < BUNDLE; ++slab) {
        load_weights(ring.data() + slab * W_SLAB_BYTES, ring.full(), map, tile,
                     tile.first_term(i, slab), tile.tap(i, slab));
      }
      ring.advance();
    }
  }
  // The block must outlive its partner's arrivals at its barriers. A cluster barrier is not enough:
  // they can land after it.
#pragma unroll 1
  for (int i = 0; MULTICAST > 1 && i < W_STAGES; ++i) ring.wait_until_empty(), ring.advance();
}
