// Attention for one CPU core. Each lane of TILE_VECTORS vectors is a row: a query of one of the
// heads that share their keys. So the softmax never looks across lanes, and keys and values are
// read as they lie, one element at a time. A line is one number for each row.
typedef float Vector __attribute__((vector_size(VECTOR_BYTES)));
typedef int Integers __attribute__((vector_size(VECTOR_BYTES)));
typedef Vector Line[TILE_VECTORS];
constexpr int LANES = VECTOR_BYTES / 4, TILE_ROWS = TILE_VECTORS * LANES;
constexpr float HIDDEN = -__builtin_inff(), NO_PEAK = -__FLT_MAX__;

template <class Number>
static Number least(Number a, Number b) {
  return a < b ? a : b;
}

/// For x up to 0, or NaN. What would come near the denormals, which are slow, is 0.
static Vector exponential(Vector x) {
  constexpr float LEAST = -80, SHIFT = 0x1.8p23f;
  const Vector shifted = x * 1.44269504f + SHIFT, whole = shifted - SHIFT;
  const Vector rest = x - whole * 0.693359375f + whole * 2.12194440e-4f;
  Vector series = rest * (1.0f / 720) + 1.0f / 120;
  series = ((series * rest + 1.0f / 24) * rest + 1.0f / 6) * rest + 0.5f;
  series = (series * rest + 1) * rest + 1;
  const Integers power = ((Integers)shifted + 127) << 23;
  return x < LEAST ? Vector{} : series * (Vector)power;
}

/// to[j] += the sum over i of terms[i] times element i of key j, or element j of value i. COUNT
/// lines at a time stay in registers.
template <bool BY_KEYS, int COUNT = LINES>
static void multiply_add(Line* to, int lines, const Line* terms, int length, const float* factors) {
  const i64 line_stride = BY_KEYS ? K_TOKEN_STRIDE : 1, term_stride = BY_KEYS ? 1 : V_TOKEN_STRIDE;
  for (; lines >= COUNT; lines -= COUNT, to += COUNT, factors += COUNT * line_stride) {
    Line sums[COUNT] = {};
    for (int i = 0; i < length; ++i) {
#pragma GCC unroll 32
      for (int j = 0; j < COUNT * TILE_VECTORS; ++j) {
        sums[j / TILE_VECTORS][j % TILE_VECTORS] +=
            terms[i][j % TILE_VECTORS] * factors[j / TILE_VECTORS * line_stride + i * term_stride];
      }
    }
#pragma GCC unroll 32
    for (int j = 0; j < COUNT * TILE_VECTORS; ++j) {
      to[j / TILE_VECTORS][j % TILE_VECTORS] += sums[j / TILE_VECTORS][j % TILE_VECTORS];
    }
  }
  if constexpr (COUNT > 1) {
    multiply_add<BY_KEYS, COUNT / 2>(to, lines, terms, length, factors);
  }
}

struct Tile {
  Line queries[HEAD_SIZE], sums[VALUE_SIZE] = {}, peaks, totals = {};
  Integers visible[TILE_VECTORS];  // How many keys each row sees.
  const float* masks[TILE_ROWS];

  void mask(Line* scores, int first_key, int keys) const {
    for (int key = 0; key < keys; ++key) {
      for (int v = 0; v < TILE_VECTORS; ++v) {
        Vector score = scores[key][v] * SCALE;
        if (HAS_MASK && MOST_M_TOKEN_STRIDE == 0 && (MOST_M_HEAD_STRIDE == 0 || GROUP == 1)) {
          score += masks[0][first_key + key];
        } else if (HAS_MASK) {
          Vector terms;
          for (int i = 0; i < LANES; ++i) terms[i] = masks[v * LANES + i][first_key + key];
          score += terms;
        }
        scores[key][v] =
            CAUSAL ? (visible[v] > first_key + key ? score : Vector{} + HIDDEN) : score;
      }
    }
  }

  /// Turns scores into weights, and shrinks what was summed under a lower peak.
  void weigh(Line* scores, int keys) {
    for (int v = 0; v < TILE_VECTORS; ++v) {
      Vector peak = peaks[v], total = {};
      for (int key = 0; key < keys; ++key) peak = scores[key][v] > peak ? scores[key][v] : peak;
      for (int key = 0; key < keys; ++key) {
        total += scores[key][v] = exponential(scores[key][v] - peak);
      }
      const Vector factor = exponential(peaks[v] - peak);
      for (int column = 0; column < VALUE_SIZE; ++column) sums[column][v] *= factor;
      totals[v] = totals[v] * factor + total;
      peaks[v] = peak;
    }
  }
};

static void attend(void* const* addresses, i64 batch, i64 kv_head, i64 first_row) {
  const auto operand = [&](int number, i64 batch_stride, i64 offset) {
    return static_cast<float*>(addresses[number]) + batch * batch_stride + offset;
  };
  // Lanes past the last row repeat it.
  const int rows = least<i64>(TILE_ROWS, i64(GROUP) * QUERIES - first_row);
  const auto head = [&](int row) { return kv_head * GROUP + (first_row + row) % GROUP; };
  const auto query = [&](int row) { return (first_row + row) / GROUP; };

  // Load.
  Tile tile;
  for (int lane = 0; lane < TILE_ROWS; ++lane) {
    const int row = least(lane, rows - 1), v = lane / LANES, i = lane % LANES;
    const float* from =
        operand(0, Q_BATCH_STRIDE, head(row) * Q_HEAD_STRIDE + query(row) * Q_TOKEN_STRIDE);
    for (int term = 0; term < HEAD_SIZE; ++term) tile.queries[term][v][i] = from[term];
    tile.masks[lane] =
        operand(3, M_BATCH_STRIDE, head(row) * M_HEAD_STRIDE + query(row) * M_TOKEN_STRIDE);
    tile.visible[v][i] = CAUSAL ? query(row) + 1 + KEYS - QUERIES : KEYS;
    tile.peaks[v][i] = NO_PEAK;
  }

  // Multiply.
  const int seen = tile.visible[TILE_VECTORS - 1][LANES - 1];
  for (int key = 0; key < seen; key += STEP_KEYS) {
    const int keys = least(STEP_KEYS, seen - key);
    Line scores[STEP_KEYS] = {};
    multiply_add<true>(scores, keys, tile.queries, HEAD_SIZE,
                       operand(1, K_BATCH_STRIDE, kv_head * K_HEAD_STRIDE + key * K_TOKEN_STRIDE));
    tile.mask(scores, key, keys);
    tile.weigh(scores, keys);
    multiply_add<false>(tile.sums, VALUE_SIZE, scores, keys,
                        operand(2, V_BATCH_STRIDE, kv_head * V_HEAD_STRIDE + key * V_TOKEN_STRIDE));
  }

  // Store.
  for (int row = 0; row < rows; ++row) {
    const int v = row / LANES, i = row % LANES;
    const float factor = tile.totals[v][i] == 0 && !HIDDEN_ROWS_NAN ? 0 : 1 / tile.totals[v][i];
    float* to = operand(4, O_BATCH_STRIDE, head(row) * O_HEAD_STRIDE + query(row) * O_TOKEN_STRIDE);
    for (int column = 0; column < VALUE_SIZE; ++column)
      to[column] = tile.sums[column][v][i] * factor;
  }
}

extern "C" void hone_attention(void* const* addresses) {
  read_sizes(addresses);
  for (i64 pair = 0; pair < i64(BATCH) * KV_HEADS; ++pair) {
    for (i64 row = 0; row < i64(GROUP) * QUERIES; row += TILE_ROWS) {
      attend(addresses, pair / KV_HEADS, pair % KV_HEADS, row);
    }
  }
}
