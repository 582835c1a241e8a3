// Tiles, the order in which blocks take them, and the two rings of stages in shared memory.
//
// A slab is one tap's chunk of ROW_BYTES of channels, for every line of an operand. A step
// multiplies a stage of BUNDLE slabs: neighbouring taps or, if there is one tap, neighbouring
// chunks. Small tiles need bundles, because walking the rings takes longer than a slab's products.
//
// In HALO mode, rows are numbered as in an image with its padding, of GRID_Y x GRID_X pixels, so
// that one slab of input serves every tap of its chunk at some offset.
//
// A tap has CHUNKS. Those past the layer's own channels are its shortcut's.
constexpr int CHUNK_TERMS = ROW_BYTES / sizeof(Input);
constexpr int STEPS = CHUNKS * R * S / BUNDLE;
constexpr int CHUNK_STEPS = ceil_div(R * S, BUNDLE);
constexpr int MOST_STEPS = ceil_div(STEPS, SPLIT);  // Of one block, for one tile.
constexpr int PARTS = STRICT ? 2 : 1;               // Of each weight.
constexpr int X_SLABS = HALO ? 1 : BUNDLE;          // In a stage.
constexpr int W_PART_BYTES = TILE_N * ROW_BYTES, W_SLAB_BYTES = PARTS * W_PART_BYTES;
constexpr int CLUSTER = SPLIT * MULTICAST;
constexpr int TEAM_WARPS = 4 * WARPGROUPS, CONSUMER_WARPS = TEAMS * TEAM_WARPS;
constexpr int TURN_BARRIER = 1, TABLE_BARRIER = 3;  // The first of each kind of named barrier.

// With W_SPAN above 0, the weights are stored by term, and a slab is panels of W_SPAN bytes of
// output channels for each of its terms.

// wgmma multiplies 64 lines of one operand by all of the other. With SWAP, the weights are the
// first.
constexpr int MMA_M = SWAP ? TILE_N : TILE_M, MMA_N = SWAP ? TILE_M : TILE_N;
constexpr int REPEATS = MMA_M / 64 / WARPGROUPS;
using Sums = Sum[REPEATS][MMA_N / 2];

// A group has TILES_M x TILES_N of all the TILES, and each is the work of one cluster. With
// PERSISTENT, there may be more of them than CLUSTERS. BACKWARDS takes the last first.
constexpr int TILES_N = ceil_div(K, TILE_N);

// A ring that holds all that the block will ever load needs no word that a stage is empty.
constexpr bool REUSES_INPUTS = PERSISTENT || X_STAGES < (HALO ? CHUNKS : MOST_STEPS);
constexpr bool REUSES_WEIGHTS = !RESIDENT && (PERSISTENT || W_STAGES < MOST_STEPS);

HONE_INLINE u32 cluster_rank() { return blockIdx.x % CLUSTER; }

/// The block's `turn`-th tile.
struct Tile {
  int group, first_row, first_channel, first_step, steps;
  u32 down;  ///< How many tiles lie above it.

  static HONE_INLINE u32 index(int turn) { return blockIdx.x / CLUSTER + turn * CLUSTERS; }
  static HONE_INLINE bool exists(int turn) { return PERSISTENT ? index(turn) < TILES : turn == 0; }

  HONE_INLINE explicit Tile(int turn) {
    // Tiles that run together lie in one band of channels, and so share their operands in L2.
    const u32 place = BACKWARDS ? TILES - 1 - index(turn) : index(turn);
    u32 rest = place % (TILES_M * TILES_N);
    const u32 band = rest / (BAND * TILES_M);
    rest %= BAND * TILES_M;
    constexpr u32 LAST_BAND = most(TILES_N % BAND, 1);
    const bool whole = band < TILES_N / BAND;
    down = whole ? rest / BAND : rest / LAST_BAND;
    const u32 column = band * BAND + (whole ? rest % BAND : rest % LAST_BAND);
    const u32 part = SPLIT > 1 ? cluster_rank() : 0;
    group = ONE_GROUP ? 0 : place / (TILES_M * TILES_N);
#if POOLS
    first_row = (image() * GRID_Y + top_under(first_pooled_line())) * GRID_X;
#else
    first_row = (down * MULTICAST + (MULTICAST > 1 ? cluster_rank() : 0)) * TILE_M;
#endif
    first_channel = column * TILE_N;
    first_step = STEPS % SPLIT == 0 ? MOST_STEPS * part : STEPS * part / SPLIT;
    steps = STEPS % SPLIT == 0 ? MOST_STEPS : STEPS * (part + 1) / SPLIT - first_step;
  }

#if POOLS
  // A tile is then some whole lines of one image.
  static constexpr u32 IMAGE_TILES = ceil_div(POOLED_P, POOLED_LINES);
  HONE_INLINE int image() const { return down / IMAGE_TILES; }
  HONE_INLINE int first_pooled_line() const { return down % IMAGE_TILES * POOLED_LINES; }
#endif

  /// For `i` up to MOST_STEPS. In an unrolled loop, only the last step needs a test.
  HONE_INLINE bool has_step(int i) const { return i < MOST_STEPS - 1 || i < steps; }

  /// Whether its `i`-th step needs new input rows.
  HONE_INLINE bool loads_input(int i) const { return !HALO || i == 0 || first_tap(i) == 0; }

  HONE_INLINE u32 first_tap(int i) const {
    constexpr bool WHOLE_CHUNKS = CHUNKS % SPLIT == 0;  // Each part then starts at tap 0.
    return u32(WHOLE_CHUNKS ? i : first_step + i) % CHUNK_STEPS * BUNDLE;
  }
  HONE_INLINE u32 tap(int i, int slab) const { return R * S == 1 ? 0 : first_tap(i) + slab; }
  HONE_INLINE int first_term(int i, int slab) const {
    const u32 step = first_step + i;
    return (R * S == 1 ? step * BUNDLE + slab : step / CHUNK_STEPS) * CHUNK_TERMS;
  }
};

HONE_INLINE Position position_of(Index row) {
  const bool in_range = row < GRID_ROWS;
  const Index x = ONE_LINE ? row : take_digit(row, GRID_X);
  const Index y = GRID_Y == 1 ? 0 : take_digit(row, GRID_Y);
  return {ONE_LINE ? 0 : row, y, x, in_range && (!HALO || (x < Q && y < P))};
}

/// Where a row's outputs go. GAPLESS images follow each other, and so are one long line.
HONE_INLINE Position output_position(Index row) {
  return GAPLESS && !HALO && !INPUT_ZERO && UPSAMPLE_Y * UPSAMPLE_X == 1
             ? Position{0, 0, row, row < GRID_ROWS}
             : position_of(row);
}

/// A place in a ring of stages. Each stage has a barrier that says it is full, and one that says
/// it is empty. Producers and consumers each walk the ring with their own copy.
template <int STAGES, int STAGE_BYTES, int DATA_OFFSET, int BARRIERS_OFFSET>
struct Ring {
  u32 base, stage = 0, lap = 0;

  HONE_INLINE u32 data() const { return base + DATA_OFFSET + stage * STAGE_BYTES; }
  HONE_INLINE u32 full() const { return base + BARRIERS_OFFSET + stage * 16; }
  HONE_INLINE u32 empty() const { return full() + 8; }

  /// For one thread: ptxas would serialise a warp's lanes here, and more slowly.
  HONE_INLINE void init(bool reused, u32 readers) const {
#pragma unroll
    for (int i = 0; i < STAGES; ++i) {
      init_barrier(full() + i * 16, 1);
      if (reused) init_barrier(empty() + i * 16, readers);
    }
  }
  HONE_INLINE void wait_until_full() const { wait_for_phase(full(), lap & 1); }
  HONE_INLINE void wait_until_empty() const {
    if (lap > 0) wait_for_phase(empty(), ~lap & 1);
  }
  HONE_INLINE void advance() {
    if (++stage == STAGES) stage = 0, ++lap;
  }
  HONE_INLINE void skip(u32 count) {
    lap += (stage + count) / STAGES;
    stage = (stage + count) % STAGES;
  }
};

using InputRing = Ring<X_STAGES, X_SLABS * X_SLAB_BYTES, 0, BARRIERS_OFFSET>;
using WeightRing =
    Ring<W_STAGES, BUNDLE * W_SLAB_BYTES, W_RING_OFFSET, BARRIERS_OFFSET + 16 * X_STAGES>;
constexpr int INBOX_BARRIER_OFFSET = BARRIERS_OFFSET + 16 * (X_STAGES + W_STAGES);
