// One warp's products for 8 rows: the queries of the heads that share their keys. So few rows go in
// mma.sync's narrow operand, and both products are transposed. A sum does not depend on the order
// of its terms, so keys and values go from global memory straight to registers, 16 bytes at a time.
using Vector = Pack<Input, 8>;
constexpr int KEY_VECTORS = HEAD_SIZE / 8, VALUE_VECTORS = VALUE_SIZE / 8;
constexpr int STEP_KEYS = 16 * DEPTH;
constexpr int KEY_LOADS = ceil_div(KEY_VECTORS, 4), VALUE_LOADS = ceil_div(VALUE_VECTORS, 8);

/// An 8x8 matrix of 16-bit elements, of which lane 4 * g + t holds word t of row g.
HONE_INLINE u32 transposed(u32 word) {
  asm volatile("movmatrix.sync.aligned.m8n8.trans.b16 %0, %0;" : "+r"(word));
  return word;
}

/// Vectors `first`, `first` + EVERY and so on of a head's VECTORS.
template <int VECTORS, int EVERY, int LOADS>
HONE_INLINE void load_vectors(Vector (&to)[LOADS], const char* head, int first, bool present) {
#pragma unroll
  for (int i = 0; i < LOADS; ++i) {
    const bool inside = (i + 1) * EVERY <= VECTORS || first + i * EVERY < VECTORS;
    to[i] = Vector::load_or(present && inside, head + 16 * first + 16 * i * EVERY);
  }
}

HONE_INLINE bool key_exists(int key) { return KEYS_FACTOR % STEP_KEYS == 0 || key < KEYS; }

/// A lane has rows 2t and 2t + 1, and of their sums, vectors g, g + 8 and so on. Of each slice of
/// 16 keys, it loads keys g and g + 8, and values 2t, 2t + 1, 2t + 8 and 2t + 9.
struct Multiplier {
  static constexpr int QUADS = 28;
  using Scores = float[DEPTH][4];
  Vector queries[KEY_LOADS];  // Of row g.
  Vector keys[DEPTH][2][KEY_LOADS], values[DEPTH][4][VALUE_LOADS];
  const float* mask_rows[2];
  Scores mask_terms;
  int visible[2];
  float peaks[2] = {NO_PEAK, NO_PEAK};
  float totals[2] = {};                // Of this lane's keys.
  float sums[VALUE_LOADS][4][4] = {};  // By vector, pair of columns, and 2 * column + row.

  HONE_INLINE void load_keys(const char* head, int first_key) {
    const int key = first_key + quad();
    head += key * (2 * K_TOKEN_STRIDE);
#pragma unroll
    for (int i = 0; i < 2 * DEPTH; ++i) {
      load_vectors<KEY_VECTORS, 4>(keys[i / 2][i % 2], head + 8 * i * (2 * K_TOKEN_STRIDE), place(),
                                   key_exists(key + 8 * i));
    }
#pragma unroll
    for (int i = 0; HAS_MASK && i < 4 * DEPTH; ++i) {
      const int its_key = key + i / 2 * 8;
      mask_terms[i / 4][i % 4] = key_exists(its_key) ? mask_rows[i % 2][its_key] : 0;
    }
  }
  HONE_INLINE void load_values(const char* head, int first_key) {
    const int key = first_key + 2 * place();
    head += key * (2 * V_TOKEN_STRIDE);
#pragma unroll
    for (int i = 0; i < 4 * DEPTH; ++i) {
      const int later = i / 2 * 8 + i % 2;
      load_vectors<VALUE_VECTORS, 8>(values[i / 4][i % 4], head + later * (2 * V_TOKEN_STRIDE),
                                     quad(), key_exists(key + later));
    }
  }

  HONE_INLINE void score(Scores& scores, int first_key) const {
#pragma unroll
    for (int slice = 0; slice < DEPTH; ++slice) {
#pragma unroll
      for (int i = 0; i < 2 * KEY_LOADS; ++i) {
        const u32* low = keys[slice][0][i / 2].words + i % 2 * 2;
        const u32* high = keys[slice][1][i / 2].words + i % 2 * 2;
        const u32* query = queries[i / 2].words + i % 2 * 2;
        mma(scores[slice], {low[0], high[0], low[1], high[1]}, {query[0], query[1]});
      }
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        const int key = first_key + 16 * slice + quad() + i / 2 * 8;
        float& score = scores[slice][i];
        if constexpr (HAS_MASK) score = masked(score, mask_exponent(mask_terms[slice][i]));
        if (CAUSAL ? key >= visible[i % 2] : !key_exists(key)) score = hidden_score();
      }
    }
  }

  HONE_INLINE void weigh(Scores& scores) {
#pragma unroll
    for (int row = 0; row < 2; ++row) {
      float top = scores[0][row];
#pragma unroll
      for (int i = 1; i < 2 * DEPTH; ++i) top = fmaxf(top, scores[i / 2][i % 2 * 2 + row]);
      const float peak = fmaxf(peaks[row], SCORE_UNIT * max_over<QUADS>(top));
      const float factor = power_of_two(peaks[row] - peak);
      peaks[row] = peak;
      totals[row] *= factor;
#pragma unroll
      for (int i = 0; i < 8 * VALUE_LOADS; ++i) sums[i / 8][i / 2 % 4][i % 2 * 2 + row] *= factor;
#pragma unroll
      for (int i = 0; i < 2 * DEPTH; ++i) {
        float& score = scores[i / 2][i % 2 * 2 + row];
        score = weight_of(score, peak);
        totals[row] += score;
      }
    }
  }

  HONE_INLINE void add_values(const Scores& weights) {
#pragma unroll
    for (int slice = 0; slice < DEPTH; ++slice) {
      const float* four = weights[slice];
      const u32 by_row[2] = {transposed(narrow_pair<Input>(four[0], four[1])),
                             transposed(narrow_pair<Input>(four[2], four[3]))};
#pragma unroll
      for (int i = 0; i < 4 * VALUE_LOADS; ++i) {
        // A word has two columns of one key, and the product takes one column of two keys.
        u32 by_column[4];
#pragma unroll
        for (int j = 0; j < 4; ++j) {
          const auto* pair = values[slice] + j / 2 * 2;
          by_column[j] = __byte_perm(pair[0][i / 4].words[i % 4], pair[1][i / 4].words[i % 4],
                                     j % 2 ? 0x7632 : 0x5410);
        }
        mma(sums[i / 4][i % 4], by_column, by_row);
      }
    }
  }
};
