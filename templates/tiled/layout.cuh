// A block's tile, and its shared memory. A stage holds ROW_BYTES of terms for each of the tile's
// rows, then for each of its channels. The stages are reused for the finished sums.
constexpr int CHUNK_TERMS = 16 / sizeof(Input);
constexpr int ROW_CHUNKS = ROW_BYTES / 16;
constexpr int STEP_TERMS = ROW_CHUNKS * CHUNK_TERMS;
constexpr int ROW_PITCH = ROW_BYTES + 16;  // Eight neighbouring rows then share no bank.
constexpr int STAGE_BYTES = (TILE_M + TILE_N) * ROW_PITCH;
constexpr Index STEPS = ceil_div(TERMS, STEP_TERMS);
constexpr Index TILES_N = ceil_div(K, TILE_N);  // And TILES_M down the rows.

struct Tile {
  Index index, part;  // Each of a tile's SPLIT blocks sums one part of the terms.
  Slice slice;
  Index first_row, first_channel, first_step, steps;

  HONE_INLINE Tile() {
    index = blockIdx.x;
    part = take_digit(index, SPLIT);
    Index rest = index;
    first_channel = take_digit(rest, TILES_N) * TILE_N;
    first_row = take_digit(rest, TILES_M) * TILE_M;
    slice = Slice::at(rest);
    first_step = quotient(STEPS * part, SPLIT);
    steps = STEPS % SPLIT == 0 ? STEPS / SPLIT : quotient(STEPS * (part + 1), SPLIT) - first_step;
  }
};

/// The threads of a block form TEAMS teams that share out each stage's terms. Each team leaves its
/// sums in a plane of its own.
HONE_INLINE Sum* sum_at(char* shared, int team, int row, int channel) {
  return reinterpret_cast<Sum*>(shared) + (team * TILE_M + row) * SUM_PITCH + channel;
}
