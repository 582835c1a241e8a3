// Stores through shared memory, so that whole rows leave at once: by TMA, which runs behind the
// next tile's products, or in vectors of VECTOR_BYTES. Each warp has its own slots of 16 rows by
// SLOT_ROW_BYTES. A residual is fetched into the slots while the tile is multiplied, and is
// overwritten in place.
class StagedWriter {
  static constexpr int SLOT_COLUMNS = SLOT_ROW_BYTES / sizeof(Output);
  static constexpr int SLOT_BYTES = 16 * SLOT_ROW_BYTES,
                       ROW_VECTORS = SLOT_ROW_BYTES / VECTOR_BYTES;
  static constexpr int SLOT_SUMS = HAS_GATE ? 2 * SLOT_COLUMNS : SLOT_COLUMNS;  // Of a row.
  static constexpr int LINE_PIECES = TILE_N / SLOT_SUMS, PIECES = REPEATS * LINE_PIECES;
  static constexpr int VECTOR = VECTOR_BYTES / sizeof(Output), PAIRS = SLOT_COLUMNS / 4;
  using Pair = Pack<Output, 2>;

 public:
  HONE_INLINE StagedWriter(char* shared, int warp, const TensorMap& map)
      : slots_(shared + SLOTS_OFFSET + warp * SLOTS * SLOT_BYTES),
        map_(map),
        warp_(warp % TEAM_WARPS),
        lane_(threadIdx.x % 32) {}

  HONE_INLINE void fetch_residual(const TileOutput& out) const {
    wait_for_slots<0>();
#pragma unroll
    for (int piece = 0; piece < PIECES; ++piece) {
      for_each_vector(out, piece, [&](char* staged, const Position& at, Index channel) {
        fetch_residual_vector(staged, out, at, channel);
      });
    }
  }

  HONE_INLINE void write(const TileOutput& out, const Sums& sums) const {
#pragma unroll
    for (int piece = 0; piece < PIECES; ++piece) {
      Pair pairs[PAIRS] = {};
      if constexpr (HAS_RESIDUAL) move_pairs<false>(pairs, piece);
#pragma unroll
      for (int i = 0; i < PAIRS; ++i) {
        const int column = first_column(piece) + i / 2 * (HAS_GATE ? 16 : 8);
        const Sum* two = sums[piece / LINE_PIECES] + column / 2 + i % 2 * 2;
        if constexpr (HAS_GATE) {
          pairs[i] = out.gated<2>(two, two + 4, column + lane_ % 4 * 2);
        } else {
          pairs[i] =
              out.outputs(two, output_position(first_row(out, piece) + i % 2 * 8 + lane_ / 4),
                          column + lane_ % 4 * 2, pairs[i]);
        }
      }
      if constexpr (!HAS_RESIDUAL) wait_for_slots<SLOTS - 1>();
      move_pairs<true>(pairs, piece);
      drain(out, piece);
    }
  }

  /// Waits until at most PENDING slots are still being read.
  template <int PENDING>
  HONE_INLINE void wait_for_slots() const {
    if (TMA_STORE && lane_ == 0) wait_for_stores<PENDING>();
    __syncwarp();
  }

 private:
  static HONE_INLINE int first_column(int piece) { return piece % LINE_PIECES * SLOT_SUMS; }
  HONE_INLINE int first_row(const TileOutput& out, int piece) const {
    return out.tile.first_row + first_line(warp_, piece / LINE_PIECES);
  }
  HONE_INLINE char* byte_at(int piece, u32 row, u32 byte) const {
    return slots_ + piece % most(SLOTS, 1) * SLOT_BYTES +
           swizzled<SLOT_ROW_BYTES>(row * SLOT_ROW_BYTES + byte);
  }
  HONE_INLINE char* pair_at(int piece, int i) const {
    return byte_at(piece, lane_ / 4 + i % 2 * 8, (i / 2 * 8 + lane_ % 4 * 2) * sizeof(Output));
  }

  /// Between a thread's registers and a slot. 16-bit pairs move four at a time.
  template <bool STORE>
  HONE_INLINE void move_pairs(Pair (&pairs)[PAIRS], int piece) const {
#pragma unroll
    for (int i = 0; i < PAIRS; i += sizeof(Output) == 2 ? 4 : 1) {
      if constexpr (sizeof(Output) == 2) {
        const u32 address = shared_address(byte_at(piece, lane_ % 16, i * 8 + lane_ / 16 * 16));
        u32 words[4] = {pairs[i].words[0], pairs[i + 1].words[0], pairs[i + 2].words[0],
                        pairs[i + 3].words[0]};
        STORE ? store_matrices(address, words) : load_matrices(words, address);
#pragma unroll
        for (int j = 0; j < 4; ++j) pairs[i + j].words[0] = words[j];
      } else if constexpr (STORE) {
        pairs[i].store(pair_at(piece, i));
      } else {
        pairs[i] = Pair::load(pair_at(piece, i));
      }
    }
  }

  template <class Visitor>
  HONE_INLINE void for_each_vector(const TileOutput& out, int piece, const Visitor& visit) const {
#pragma unroll
    for (int first = 0; first < 16; first += 32 / ROW_VECTORS) {
      const u32 row = first + lane_ / ROW_VECTORS, vector = lane_ % ROW_VECTORS;
      visit(byte_at(piece, row, vector * VECTOR_BYTES),
            output_position(first_row(out, piece) + row),
            out.tile.first_channel + first_column(piece) + vector * VECTOR);
    }
  }

  HONE_INLINE void drain(const TileOutput& out, int piece) const {
    if constexpr (TMA_STORE) publish_to_tma();
    __syncwarp();
    if constexpr (TMA_STORE) {
      if (lane_ != 0) return;
      store_box(shared_address(byte_at(piece, 0, 0)), map_,
                output_channel(out.tile.first_channel + first_column(piece)), first_row(out, piece),
                out.tile.group);
    } else {
      for_each_vector(out, piece, [&](char* staged, const Position& at, Index channel) {
        store_outputs(out.operands, out.tile.group, at, channel,
                      Pack<Output, VECTOR>::load(staged));
      });
    }
  }

  char* slots_;
  const TensorMap& map_;
  int warp_;
  u32 lane_;
};
