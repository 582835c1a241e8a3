// Gathers one operand's part of a stage, in chunks of 16 bytes.

/// A chunk is read in pieces of PIECE neighbouring elements. Pieces that cp.async can move go
/// straight to shared memory; others wait in registers between fetch() and place().
template <bool WEIGHTS>
class Loader {
  static constexpr int LINES = WEIGHTS ? TILE_N : TILE_M;
  static constexpr int PIECE = WEIGHTS ? WEIGHT_PIECE : INPUT_PIECE;
  static constexpr bool TERMS_TOUCH = WEIGHTS ? W_CHANNEL == 1 : X_CHANNELS_TOUCH;
  static constexpr int PIECE_BYTES = PIECE * sizeof(Input);
  static constexpr bool ASYNC = HAS_ASYNC_COPY && PIECE_BYTES >= 4;
  static constexpr int CHUNKS = LINES * ROW_CHUNKS, TURNS = ceil_div(CHUNKS, THREADS);
  static constexpr int RUN = least(C & -C, CHUNK_TERMS);  // Terms that always share a tap.
  using Piece = Pack<Input, PIECE>;
  using Chunk = Pack<Input, CHUNK_TERMS>;

 public:
  HONE_INLINE Loader(const Operands& operands, const Tile& tile)
      : tile_(tile),
        base_(WEIGHTS ? reinterpret_cast<const Input*>(operands.weights) : operands.input),
        zero_(WEIGHTS ? 0 : operands.input_zero) {
#pragma unroll
    for (int turn = 0; turn < TURNS; ++turn) {
      positions_[turn] = Position::at(tile.slice, tile.first_row + line(turn));
    }
  }

  HONE_INLINE void fetch(Index step, char* stage) {
#pragma unroll
    for (int turn = 0; turn < TURNS; ++turn) {
      if (!busy(turn)) break;
      const Index first_term = (tile_.first_step + step) * STEP_TERMS + chunk(turn) * CHUNK_TERMS;
      held_[turn] = Chunk::filled(0);
      Source source;
#pragma unroll
      for (int i = 0; i < CHUNK_TERMS; i += PIECE) {
        if (i % RUN == 0) source = locate(turn, first_term + i);
        const Input* from = base_ + source.offset + i % RUN * (WEIGHTS ? W_CHANNEL : X_CHANNEL);
        if constexpr (ASYNC) {
          copy(destination(turn, stage) + i * sizeof(Input), from, source.present);
        } else {
          held_[turn].insert(i, Piece::load_or(source.present, from, zero_));
        }
      }
    }
  }

  HONE_INLINE void place(char* stage) const {
#pragma unroll
    for (int turn = 0; turn < TURNS; ++turn) {
      if (!ASYNC && busy(turn)) held_[turn].store(destination(turn, stage));
    }
  }

  /// Both at once, if the block has such a step.
  HONE_INLINE void load(Index step, char* stage) {
    if (step >= tile_.steps) return;
    fetch(step, stage);
    place(stage);
  }

 private:
  // Neighbouring threads take neighbours in memory.
  static HONE_INLINE u32 id(int turn) { return threadIdx.x % THREADS + turn * THREADS; }
  static HONE_INLINE bool busy(int turn) { return id(turn) < CHUNKS; }
  static HONE_INLINE int line(int turn) {
    return TERMS_TOUCH ? id(turn) / ROW_CHUNKS : id(turn) % LINES;
  }
  static HONE_INLINE int chunk(int turn) {
    return TERMS_TOUCH ? id(turn) % ROW_CHUNKS : id(turn) / LINES;
  }
  static HONE_INLINE char* destination(int turn, char* stage) {
    return stage + ((WEIGHTS ? TILE_M : 0) + line(turn)) * ROW_PITCH + chunk(turn) * 16;
  }

  HONE_INLINE Source locate(int turn, Index term_index) const {
    const Term term = Term::at(tile_.slice, term_index);
    return WEIGHTS ? weight_source(tile_.slice, tile_.first_channel + line(turn), term)
                   : input_source(tile_.slice, positions_[turn], term);
  }

  HONE_INLINE void copy(char* to, const Input* from, bool present) const {
    if (INPUT_ZERO && !WEIGHTS && !present) {
      Piece::filled(zero_).store(to);
    } else {
      copy_async<PIECE_BYTES>(to, from, present);
    }
  }

  const Tile& tile_;
  const Input* base_;
  int zero_;
  Position positions_[TURNS];
  Chunk held_[TURNS];
};
