// Takes a tile's sums from shared memory to the output, VECTOR channels at a time.
class Writer {
  static constexpr int ROW_VECTORS = TILE_N / VECTOR, VECTORS = TILE_M * ROW_VECTORS;
  static constexpr int TURNS = ceil_div(VECTORS, THREADS);
  static constexpr int BATCH = least(TURNS, 4);  // Turns whose residuals are read together.
  using Sums = Pack<Sum, VECTOR>;

 public:
  HONE_INLINE Writer(const Operands& operands, const Tile& tile, char* shared, char* workspace)
      : operands_(operands),
        tile_(tile),
        shared_(shared),
        ticket_(reinterpret_cast<u32*>(workspace + TICKETS_OFFSET) + tile.index),
        parts_(reinterpret_cast<Sum*>(workspace + PARTS_OFFSET) +
               i64(tile.index) * SPLIT * TILE_M * TILE_N) {}

  HONE_INLINE void fetch_residuals(int first_turn) {
#pragma unroll
    for (int i = 0; i < BATCH; ++i) {
      const int turn = first_turn + i;
      residuals_[i] = load_residual<VECTOR>(operands_, tile_.slice.group, position(turn),
                                            tile_.first_channel + column(turn));
    }
  }

  /// Leaves this block's sums in the workspace, and says whether it was the tile's last to do so.
  /// That block adds the parts in their order, so the result does not depend on who came last.
  HONE_INLINE bool publish_part() const {
#pragma unroll 4
    for (int turn = 0; turn < TURNS; ++turn) {
      if (id(turn) >= VECTORS) break;
      Sum sums[VECTOR];
      add_teams(turn, sums);
      Sums::of(sums).store(parts_ + (tile_.part * VECTORS + id(turn)) * VECTOR);
    }
    __syncthreads();
    bool last = false;
    if (threadIdx.x == 0) {
      __threadfence();
      last = atomicInc(ticket_, SPLIT - 1) == SPLIT - 1;  // Wraps to 0 for the next call.
      __threadfence();
    }
    return __syncthreads_or(last);
  }

  HONE_INLINE void write(const ChannelTable<TILE_N>& table) {
#pragma unroll 1
    for (int first_turn = 0; first_turn < TURNS; first_turn += BATCH) {
      if (first_turn > 0) fetch_residuals(first_turn);
      Pack<Output, VECTOR> outputs[BATCH];
#pragma unroll
      for (int i = 0; i < BATCH; ++i) {
        const int turn = first_turn + i;
        if (id(turn) >= VECTORS) break;
        Sum sums[VECTOR];
        SPLIT > 1 ? add_parts(turn, sums) : add_teams(turn, sums);
        ChannelTerms terms[VECTOR];
        table.read(column(turn), terms);
        if constexpr (!HAS_GATE) {
          outputs[i] = finish(operands_, sums, terms, residuals_[i]);
        } else if (is_gate(column(turn))) {
          Sum partners[VECTOR];
          SPLIT > 1 ? add_parts(turn, partners, GATE_RUN) : add_teams(turn, partners, GATE_RUN);
          ChannelTerms partner_terms[VECTOR];
          table.read(column(turn) + GATE_RUN, partner_terms);
          outputs[i] = finish_gated(sums, partners, terms, partner_terms);
        }
      }
#pragma unroll
      for (int i = 0; i < BATCH; ++i) {
        store_outputs(operands_, tile_.slice.group, position(first_turn + i),
                      tile_.first_channel + column(first_turn + i), outputs[i]);
      }
    }
  }

 private:
  static HONE_INLINE u32 id(int turn) { return threadIdx.x % THREADS + turn * THREADS; }
  static HONE_INLINE int row(int turn) {
    return Y_CHANNELS_TOUCH ? id(turn) / ROW_VECTORS : id(turn) % TILE_M;
  }
  static HONE_INLINE int column(int turn) {
    return (Y_CHANNELS_TOUCH ? id(turn) % ROW_VECTORS : id(turn) / TILE_M) * VECTOR;
  }
  HONE_INLINE Position position(int turn) const {
    Position at = Position::at(tile_.slice, tile_.first_row + row(turn));
    at.valid &= id(turn) < VECTORS && (!HAS_GATE || is_gate(column(turn)));
    return at;
  }

  template <int COUNT>
  static HONE_INLINE void add_up(const Sum* first, int stride, Sum (&sums)[VECTOR]) {
#pragma unroll
    for (int i = 0; i < COUNT; ++i) {
      const Sums addend = Sums::load(first + i * stride);
#pragma unroll
      for (int j = 0; j < VECTOR; ++j) sums[j] = i == 0 ? addend[j] : sums[j] + addend[j];
    }
  }
  HONE_INLINE void add_teams(int turn, Sum (&sums)[VECTOR], int further = 0) const {
    add_up<TEAMS>(sum_at(shared_, 0, row(turn), column(turn) + further), TILE_M * SUM_PITCH, sums);
  }
  HONE_INLINE void add_parts(int turn, Sum (&sums)[VECTOR], int further = 0) const {
    add_up<SPLIT>(parts_ + id(turn) * VECTOR + further, TILE_M * TILE_N, sums);
  }

  const Operands& operands_;
  const Tile& tile_;
  char* shared_;
  u32* ticket_;
  Sum* parts_;
  Pack<Output, VECTOR> residuals_[BATCH];
};
