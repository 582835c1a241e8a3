// Stores sums straight from registers, in any layout; also sums a split tile across its cluster.

/// What a writer needs to know of the thread's tile.
struct TileOutput {
  const Operands& operands;
  const Tile& tile;
  const ChannelTable<TILE_N>& table;
  const char* packed;
  char* staged;  ///< For pooling.

  /// COUNT outputs from the tile's `column` on.
  template <int COUNT>
  HONE_INLINE Pack<Output, COUNT> outputs(const Sum* sums, const Position& at, int column,
                                          const Pack<Output, COUNT>& residual) const {
    Sum exact[COUNT];
#pragma unroll
    for (int i = 0; i < COUNT; ++i) exact[i] = sums[i];
    // ptxas 13.0 merges two roundings of single sums into one, and may put that ahead of the wait
    // for the products. What it rounds must therefore be something computed since.
    if constexpr (COUNT == 1 && sizeof(Output) == 2 && !INTEGER && EPILOGUE[0].kind == END) {
      asm volatile("add.rn.f32 %0, %0, 0f00000000;" : "+f"(exact[0]));
    }
    if constexpr (INPUT_ZERO) {
      constexpr int WIDTH = K % COUNT == 0 ? COUNT : 1;
#pragma unroll
      for (int i = 0; i < COUNT; i += WIDTH) {
        const int* from = weight_sums_at(packed, tile.group, at) +
                          least(tile.first_channel + column + i, K - WIDTH);
        const auto weight_sums = Pack<int, WIDTH>::load(from);
#pragma unroll
        for (int j = 0; j < WIDTH; ++j) exact[i + j] -= operands.input_zero * weight_sums[j];
      }
    }
    ChannelTerms terms[COUNT];
    table.read(column, terms);
    return finish(operands, exact, terms, residual);
  }

  /// Likewise, where `column` is that of the gates.
  template <int COUNT>
  HONE_INLINE Pack<Output, COUNT> gated(const Sum* gates, const Sum* partners, int column) const {
    ChannelTerms terms[COUNT], partner_terms[COUNT];
    table.read(column, terms);
    table.read(column + GATE_RUN, partner_terms);
    return finish_gated(gates, partners, terms, partner_terms);
  }
};

/// With STREAM, the residual leaves the L2 cache to the output, which the next layer will read.
HONE_INLINE void fetch_residual_vector(char* to, const TileOutput& out, const Position& at,
                                       Index channel) {
  const Output* from = out.operands.residual + at.residual_offset(out.tile.group, channel);
  const bool present = at.valid && channel < K;
  STREAM ? copy_async_last_use(to, from, present) : copy_async<VECTOR_BYTES>(to, from, present);
}

/// A warp's sums come in blocks of 16 x 8, of which a thread holds four.
constexpr int LINE_BLOCKS = MMA_N / 8, WARP_BLOCKS = REPEATS * LINE_BLOCKS;

HONE_INLINE int first_line(int warp, int repeat) {
  return (warp / 4 * REPEATS + repeat) * 64 + warp % 4 * 16;
}

/// A thread's part of one block. Loads come before stores in separate calls, so that a batch of
/// blocks waits for memory once. Only a swapped tile may have gates: they are the first two sums.
class Quad {
  static constexpr int COUNT = HAS_GATE ? 2 : 4 / PAIR;

 public:
  HONE_INLINE void open(const TileOutput& out, int warp, int block, bool wanted) {
    const int lane = threadIdx.x % 32;
#pragma unroll
    for (int i = 0; i < COUNT; ++i) {
      const int m = first_line(warp, block / LINE_BLOCKS) + lane / 4 + i * PAIR / 2 * 8;
      const int n = block % LINE_BLOCKS * 8 + lane % 4 * 2 + i * PAIR % 2;
      columns_[i] = SWAP ? m : n;
      positions_[i] = output_position(out.tile.first_row + (SWAP ? n : m));
      positions_[i].valid &= wanted;
      rows_[i] = wanted ? m : -1;
      values_[i] = load_residual<PAIR>(out.operands, out.tile.group, positions_[i],
                                       out.tile.first_channel + columns_[i]);
    }
  }
  HONE_INLINE void compute(const TileOutput& out, const Sum* sums) {
#pragma unroll
    for (int i = 0; i < COUNT; ++i) {
      if constexpr (HAS_GATE) {
        values_[i] = out.gated<PAIR>(sums + i, sums + i + 2, columns_[i]);
      } else {
        values_[i] = out.outputs(sums + i * PAIR, positions_[i], columns_[i], values_[i]);
      }
    }
  }
  HONE_INLINE void store(const TileOutput& out) const {
#pragma unroll
    for (int i = 0; i < COUNT; ++i) {
#if POOLS
      const u32 column = u32(columns_[i]) % STAGED_CHANNELS;
      if (rows_[i] >= 0)
        values_[i].store(out.staged + rows_[i] * STAGED_PITCH + column * sizeof(Output));
      if constexpr (!KEEPS_UNPOOLED) continue;
#endif
      store_outputs(out.operands, out.tile.group, positions_[i],
                    out.tile.first_channel + columns_[i], values_[i]);
    }
  }

 private:
  Position positions_[COUNT];
  int rows_[COUNT], columns_[COUNT];
  Pack<Output, PAIR> values_[COUNT];  // Residuals, then outputs.
};

template <int BATCH = LINE_BLOCKS % 4 == 0   ? 4
                      : LINE_BLOCKS % 2 == 0 ? 2
                                             : 1>
HONE_INLINE void write_directly(const TileOutput& out, int warp, const Sums& sums) {
#pragma unroll
  for (int first = 0; first < WARP_BLOCKS; first += BATCH) {
    Quad quads[BATCH];
#pragma unroll
    for (int i = 0; i < BATCH; ++i) quads[i].open(out, warp, first + i, true);
#pragma unroll
    for (int i = 0; i < BATCH; ++i) {
      quads[i].compute(out, sums[first / LINE_BLOCKS] + (first + i) % LINE_BLOCKS * 4);
    }
#pragma unroll
    for (int i = 0; i < BATCH; ++i) quads[i].store(out);
  }
}

// Each block of a split cluster owns a run of the tile's 16 x 8 blocks. Everyone sends their sums
// to the owner's inbox, which takes the place of its rings; the owner adds them in rank order.
constexpr int TILE_BLOCKS = TEAM_WARPS * WARP_BLOCKS, INBOX_BLOCKS = ceil_div(TILE_BLOCKS, SPLIT);

/// A warp's block, and its place in the order that they are shared out in. For pooling, an owner
/// needs all the rows of its columns.
struct WarpBlock {
  u32 warp, block;

  static constexpr u32 COLUMN_BLOCKS = TEAM_WARPS * REPEATS;
  static HONE_INLINE WarpBlock at(u32 index) {
    if constexpr (!POOLS) return {index / WARP_BLOCKS, index % WARP_BLOCKS};
    return {index % COLUMN_BLOCKS / REPEATS, index % REPEATS * LINE_BLOCKS + index / COLUMN_BLOCKS};
  }
  HONE_INLINE u32 index() const {
    if constexpr (!POOLS) return warp * WARP_BLOCKS + block;
    return block % LINE_BLOCKS * COLUMN_BLOCKS + warp * REPEATS + block / LINE_BLOCKS;
  }
};

HONE_INLINE int owned_blocks() {
  return least(INBOX_BLOCKS, TILE_BLOCKS - int(cluster_rank()) * INBOX_BLOCKS);
}
HONE_INLINE int inbox_offset(int sender, int slot) {
  return ((sender * INBOX_BLOCKS + slot) * 32 + threadIdx.x % 32) * 16;
}

HONE_INLINE void send_sums(u32 base, int warp, const Sums& sums) {
  sync_cluster();  // Every block is done with its rings, and has set up its barriers.
#pragma unroll
  for (int block = 0; block < WARP_BLOCKS; ++block) {
    const u32 index = WarpBlock{u32(warp), u32(block)}.index();
    const u32 owner = in_block(base, index / INBOX_BLOCKS);
    const Sum* four = sums[block / LINE_BLOCKS] + block % LINE_BLOCKS * 4;
    const Sum values[4] = {four[0], four[1], four[2], four[3]};
    send(owner + inbox_offset(cluster_rank(), index % INBOX_BLOCKS), owner + INBOX_BARRIER_OFFSET,
         Pack<Sum, 4>::of(values).words);
  }
}

template <int TURNS = ceil_div(INBOX_BLOCKS, TEAM_WARPS), int BATCH = least(TURNS, 4)>
HONE_INLINE void write_owned_sums(const TileOutput& out, int warp, const char* shared) {
#pragma unroll 1
  for (int first = 0; first < TURNS; first += BATCH) {
    Quad quads[BATCH];
    int slots[BATCH];
#pragma unroll
    for (int i = 0; i < BATCH; ++i) {
      const int wanted = (first + i) * TEAM_WARPS + warp;
      slots[i] = least(wanted, owned_blocks() - 1);
      const WarpBlock own = WarpBlock::at(cluster_rank() * INBOX_BLOCKS + slots[i]);
      quads[i].open(out, own.warp, own.block, wanted == slots[i]);
    }
    wait_for_phase(shared_address(shared) + INBOX_BARRIER_OFFSET, 0);
#pragma unroll
    for (int i = 0; i < BATCH; ++i) {
      Sum total[4] = {};
#pragma unroll
      for (int sender = 0; sender < SPLIT; ++sender) {
        const auto part = Pack<Sum, 4>::load(shared + inbox_offset(sender, slots[i]));
#pragma unroll
        for (int j = 0; j < 4; ++j) total[j] += part[j];
      }
      quads[i].compute(out, total);
    }
#pragma unroll
    for (int i = 0; i < BATCH; ++i) quads[i].store(out);
  }
}
