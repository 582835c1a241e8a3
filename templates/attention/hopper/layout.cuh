// Tiles, the order in which blocks take them, and the rings of stages in shared memory.
//
// A warpgroup has 64 rows: GROUP_QUERIES queries for each of PACK heads that share their keys. A
// tile is the rows of all WARPGROUPS, and a step multiplies it with TILE_KEYS keys and values.
// Every operand is stored as panels, each with SPAN bytes of every row; TMA fills what is absent
// with 0. A tile sums SUM_COLUMNS columns of the values: one of SLICES. The TILES
// are QUERY_TILES for each of the SEQUENCES, which count the batch, the slices and the packs of
// heads.
constexpr int GROUP_QUERIES = 64 / PACK, TILE_QUERIES = WARPGROUPS * GROUP_QUERIES;
constexpr int HEAD_TILES = HEADS / PACK;
constexpr int STEPS = ceil_div(MOST_KEYS, TILE_KEYS);  // At most.
constexpr int PANEL_COLUMNS = SPAN / 2, KEY_PANELS = ceil_div(HEAD_SIZE, PANEL_COLUMNS);
constexpr int VALUE_PANELS = ceil_div(SUM_COLUMNS, PANEL_COLUMNS);
constexpr int Q_PANEL_BYTES = 64 * SPAN, KV_PANEL_BYTES = TILE_KEYS * SPAN;
constexpr int Q_GROUP_BYTES = most(KEY_PANELS, VALUE_PANELS) * Q_PANEL_BYTES;
constexpr int CONSUMER_WARPS = 4 * WARPGROUPS, CLUSTER = SPLIT * MULTICAST;
constexpr int TURN_BARRIER = 1, STORE_BARRIER = 4;  // The first of each kind of named barrier.

/// Which of its warpgroup's rows one of a lane's two is.
HONE_INLINE int group_row(int row) {
  return threadIdx.x / 32 % 4 * 16 + threadIdx.x % 32 / 4 + 8 * row;
}

HONE_INLINE u32 cluster_rank() { return blockIdx.x % CLUSTER; }

/// The block's `turn`-th tile. Its steps go from the last keys to the first, so the mask comes
/// first.
struct Tile {
  int batch, head, first_column, first_query, first_step, last_step;

  /// Causal tiles come heaviest first, so blocks take every other round of them in reverse.
  static HONE_INLINE u32 index(int turn) {
    return (CAUSAL && turn % 2 ? BLOCKS - 1 - blockIdx.x : blockIdx.x) / SPLIT + turn * BLOCKS;
  }
  static HONE_INLINE bool exists(int turn) { return PERSISTENT ? index(turn) < TILES : turn == 0; }

  HONE_INLINE explicit Tile(int turn) {
    // Neighbours read the same keys, which MULTICAST relies on.
    const u32 at = index(turn), sequence = CAUSAL ? at % SEQUENCES : at / QUERY_TILES;
    batch = sequence / (HEAD_TILES * SLICES), head = sequence % HEAD_TILES * PACK;
    first_column = sequence / HEAD_TILES % SLICES * SUM_COLUMNS;
    first_query = TILE_QUERIES * (CAUSAL ? QUERY_TILES - 1 - at / SEQUENCES : at % QUERY_TILES);
    const u32 seen = most(0, visible_keys(first_query + TILE_QUERIES - 1));
    const u32 steps = most(u32(SPLIT), ceil_div(seen, u32(TILE_KEYS))), rank = blockIdx.x % SPLIT;
    first_step = steps * rank / SPLIT, last_step = steps * (rank + 1) / SPLIT - 1;
    // When ptxas sees that there are just two steps it merges them, which pays only if it may take
    // all the registers that it likes. Under a limit, it spills.
    if (ceil_div(STEPS, SPLIT) == 2 && THREADS * OCCUPANCY > 256) last_step += gridDim.y - 1;
  }

  HONE_INLINE int first_query_of(int group) const { return first_query + group * GROUP_QUERIES; }
};

struct RowPlaces {
  static constexpr bool MIXES_HEADS = PACK > 1;
  int batch, first_head, first_query;

  HONE_INLINE int head(int row) const { return first_head + group_row(row) / GROUP_QUERIES; }
  HONE_INLINE int query(int row) const { return first_query + group_row(row) % GROUP_QUERIES; }
};

template <int COUNT, int STAGE_BYTES, int DATA_OFFSET, int BARRIERS_OFFSET>
struct Ring {
  static constexpr int DATA_END = DATA_OFFSET + COUNT * STAGE_BYTES;
  static constexpr int BARRIERS_END = BARRIERS_OFFSET + 16 * COUNT;
  u32 base, stage = 0, lap = 0;

  HONE_INLINE void init(int readers) const {
#pragma unroll
    for (int i = 0; i < COUNT; ++i) {
      init_barrier(full() + 16 * i, 1);
      if constexpr (HAS_PRODUCER) init_barrier(empty() + 16 * i, readers);
    }
  }
  HONE_INLINE u32 data() const { return base + DATA_OFFSET + stage * STAGE_BYTES; }
  HONE_INLINE u32 full() const { return base + BARRIERS_OFFSET + 16 * stage; }
  HONE_INLINE u32 empty() const { return full() + 8; }
  HONE_INLINE void wait_until_full() const { wait_for_phase(full(), lap); }
  /// Without a producer, the rings hold all that the block will ever load.
  HONE_INLINE void wait_until_empty() const {
    if constexpr (HAS_PRODUCER) wait_for_phase(empty(), lap ^ 1);
  }
  HONE_INLINE void advance() {
    if (++stage == COUNT) stage = 0, lap ^= 1;
  }
};

// A warpgroup's queries make way for its output, which TMA stores from there.
using QueryRing = Ring<Q_STAGES, WARPGROUPS * Q_GROUP_BYTES, 0, BARRIERS_OFFSET>;
using KeyRing =
    Ring<STAGES, KEY_PANELS * KV_PANEL_BYTES, QueryRing::DATA_END, QueryRing::BARRIERS_END>;
using ValueRing =
    Ring<STAGES, VALUE_PANELS * KV_PANEL_BYTES, KeyRing::DATA_END, KeyRing::BARRIERS_END>;
constexpr int INBOX_OFFSET = ValueRing::DATA_END, INBOX_BARRIER_OFFSET = ValueRing::BARRIERS_END;

static_assert(INBOX_BARRIER_OFFSET + 8 <= SHARED_BYTES);
static_assert(!PERSISTENT || (Q_STAGES > 1 && SPLIT == 1 && HAS_PRODUCER));
static_assert(HAS_PRODUCER || (MULTICAST == 1 && STAGES * SPLIT >= STEPS));
static_assert(MULTICAST == 1 || (SPLIT == 1 && (!CAUSAL || GROUP / PACK % 2 == 0)));
static_assert(STAGES > 1 || STEPS == SPLIT);
static_assert(SPLIT <= STEPS && GROUP % PACK == 0);
static_assert(SLICES * SUM_COLUMNS == VALUE_SIZE &&
              (SLICES == 1 || SUM_COLUMNS % PANEL_COLUMNS == 0));
