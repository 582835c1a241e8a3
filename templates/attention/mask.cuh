// The masks of a warp's 16 rows, a step of TILE_KEYS keys at a time. A family's RowPlaces says
// which rows those are: `batch`, and `head(row)` and `query(row)` for a lane's two. None is before
// `first_query`, and they are of one head unless MIXES_HEADS.
class Mask {
 public:
  Mask() = default;
  HONE_INLINE Mask(const float* operand, const RowPlaces& places)
      : operand_(operand), places_(places) {}

  /// Starts the loads that apply() will need, if they are few.
  HONE_INLINE void fetch(int step) {
    if constexpr (ONE_ROW) {
      const int key = step * TILE_KEYS + threadIdx.x % 32;
#pragma unroll
      for (int i = 0; i < FETCHES; ++i) fetched_[i] = terms_of(0)[least(key + 32 * i, KEYS - 1)];
    }
  }

  /// Gives the unit that makes exponents of the scores. Only the step with the last keys may reach
  /// past them.
  template <bool MAY_BE_LAST>
  HONE_INLINE float apply(Scores& scores, int step) const {
    float unit = SCORE_UNIT;
    if constexpr (ONE_ROW) {
      if (fetched_zeros()) {
        unit = EXPONENT_SCALE;
      } else {
        add_fetched(scores);
      }
    }
    if constexpr (HAS_MASK && !ONE_ROW) add_rows<MAY_BE_LAST && RAGGED>(scores, step);
    if constexpr (CAUSAL || (MAY_BE_LAST && RAGGED)) hide_unseen(scores, step);
    return unit;
  }

 private:
  static constexpr bool RAGGED = KEYS_FACTOR % TILE_KEYS > 0;
  /// As for padding. The warp then loads each term once, and hands it to the lanes that need it.
  static constexpr bool ONE_ROW =
      HAS_MASK && MOST_M_TOKEN_STRIDE == 0 && (MOST_M_HEAD_STRIDE == 0 || !RowPlaces::MIXES_HEADS);
  static constexpr int FETCHES = ceil_div(TILE_KEYS, 32);
  static constexpr int WIDTH =
      (KEYS_FACTOR | MOST_M_BATCH_STRIDE | MOST_M_HEAD_STRIDE | MOST_M_TOKEN_STRIDE) % 2 ? 1 : 2;

  HONE_INLINE const float* terms_of(int row) const {
    return mask_row(operand_, places_.batch, places_.head(row), places_.query(row));
  }

  /// Most steps of a padding mask are.
  HONE_INLINE bool fetched_zeros() const {
    u32 bits = 0;
#pragma unroll
    for (int i = 0; i < FETCHES; ++i) bits |= __float_as_uint(fetched_[i]);
    return __all_sync(~0u, bits << 1 == 0);
  }

  HONE_INLINE void add_fetched(Scores& scores) const {
#pragma unroll
    for (int i = 0; i < TILE_KEYS / 2; ++i) {
      if (row_of(i) == 1) continue;
      const float exponent = __shfl_sync(~0u, mask_exponent(fetched_[column_of(i) / 32]),
                                         column_of(i) % 32 + 2 * place());
      scores[i] = masked(scores[i], exponent), scores[i + 2] = masked(scores[i + 2], exponent);
    }
  }

  template <bool CHECKED>
  HONE_INLINE void add_rows(Scores& scores, int step) const {
    const int key = step * TILE_KEYS + 2 * place();
    const float* rows[2] = {terms_of(0) + key, terms_of(1) + key};
#pragma unroll
    for (int i = 0; i < TILE_KEYS / 2; i += WIDTH) {
      const auto terms = Pack<f32, WIDTH>::load_or(!CHECKED || column_of(i) < KEYS - key,
                                                   rows[row_of(i)] + column_of(i));
#pragma unroll
      for (int j = 0; j < WIDTH; ++j) {
        scores[i + j] = masked(scores[i + j], mask_exponent(terms[j]));
      }
    }
  }

  HONE_INLINE void hide_unseen(Scores& scores, int step) const {
    if ((step + 1) * TILE_KEYS <= visible_keys(places_.first_query)) return;
    int limits[2];
#pragma unroll
    for (int row = 0; row < 2; ++row) {
      const int seen = visible_keys(places_.query(row));
      limits[row] =
          (CAUSAL || KEYS_FACTOR < MOST_KEYS ? seen - step * TILE_KEYS : KEYS % TILE_KEYS) -
          2 * place();
    }
#pragma unroll
    for (int i = 0; i < TILE_KEYS / 2; ++i) {
      if (column_of(i) >= limits[row_of(i)]) scores[i] = hidden_score();
    }
  }

  const float* operand_;
  RowPlaces places_;
  float fetched_[FETCHES];
};
