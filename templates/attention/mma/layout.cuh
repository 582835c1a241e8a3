// A block has TILE_ROWS rows, which are the queries of the heads that share their keys, and one of
// SLICES of the values' columns. Each warp has WARP_TILES times 16 of the rows.
constexpr u32 TILE_ROWS = THREADS / 32 * WARP_TILES * 16;  // The ROWS make ROW_TILES of those.

/// The heaviest causal tiles come first.
struct Tile {
  int first_column = blockIdx.x % SLICES * SUM_COLUMNS;
  u32 first_row = (ROW_TILES - 1 - blockIdx.x / SLICES % ROW_TILES) * TILE_ROWS;
  int kv_head = blockIdx.x / SLICES / ROW_TILES % KV_HEADS;
  int batch = blockIdx.x / SLICES / ROW_TILES / KV_HEADS;

  HONE_INLINE int last_step() const {
    return most(0, visible_keys((first_row + TILE_ROWS - 1) / GROUP) - 1) / TILE_KEYS;
  }
};

struct RowPlaces {
  static constexpr bool MIXES_HEADS = GROUP > 1;
  int batch, first_head, first_query;
  u32 lanes_row;

  RowPlaces() = default;
  HONE_INLINE RowPlaces(const Tile& tile, int warp_tile) {
    const u32 first_row = tile.first_row + (threadIdx.x / 32 * WARP_TILES + warp_tile) * 16;
    batch = tile.batch, first_head = tile.kv_head * GROUP, first_query = first_row / GROUP;
    lanes_row = first_row + quad();
  }
  HONE_INLINE int head(int row) const { return first_head + (lanes_row + 8 * row) % GROUP; }
  HONE_INLINE int query(int row) const { return (lanes_row + 8 * row) / GROUP; }
};

/// LINES rows of an operand in shared memory. They are an odd number of 16 bytes apart, so eight of
/// them lie in different banks.
template <int OFFSET, int LINES, int LINE_BYTES>
struct Stage {
  static constexpr int PITCH = LINE_BYTES + 16, END = OFFSET + LINES * PITCH;
  char* shared;

  HONE_INLINE char* at(int line, int byte) const { return shared + OFFSET + line * PITCH + byte; }

  /// Starts copying the first `bytes` of the first `lines`, and zeros for the rest.
  template <class Source>
  HONE_INLINE void fill(int lines, int bytes, const Source& start_of) const {
    constexpr int LANES = LINE_BYTES % 128 == 0 ? 8 : LINE_BYTES % 64 == 0 ? 4 : 2;
    constexpr int AT_ONCE = THREADS / LANES;
#pragma unroll
    for (int first = 0; first < LINES; first += AT_ONCE) {
      const int line = first + threadIdx.x / LANES, own = threadIdx.x % LANES * 16;
      if (first + AT_ONCE > LINES && line >= LINES) break;
      const char* from = start_of(line) + own;
#pragma unroll
      for (int byte = 0; byte < LINE_BYTES; byte += 16 * LANES) {
        copy_async<16>(at(line, own + byte), from + byte, line < lines && own + byte < bytes);
      }
    }
    commit_copies();
  }
};

constexpr int TERM_BYTES = ceil_div(HEAD_SIZE * ELEMENT_BYTES, 32) * 32;
using QueryStage = Stage<0, TILE_ROWS, TERM_BYTES>;
using KeyStage = Stage<QueryStage::END, TILE_KEYS, TERM_BYTES>;
using ValueStage = Stage<KeyStage::END, TILE_KEYS, SUM_COLUMNS * ELEMENT_BYTES>;
static_assert(ValueStage::END <= SHARED_BYTES && SUM_COLUMNS % 16 == 0);
