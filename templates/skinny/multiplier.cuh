// One warp's products. A block has TILE_N channels, and its warps share out the terms: in each
// round, DEPTH steps of 64 bytes for each. A sum does not depend on the order of its terms, so both
// operands go from global memory straight to mma.sync's registers.
constexpr int WARPS = THREADS / 32, OCTETS = TILE_N / 8, HALVES = ceil_div(MOST_ROWS, 8);
constexpr int VECTOR_TERMS = 16 / sizeof(Input), STEP_TERMS = 4 * VECTOR_TERMS;
constexpr Index ROUND_TERMS = WARPS * DEPTH * STEP_TERMS;
constexpr int SUM_PITCH = TILE_N | 8;  // Four neighbouring rows then share no bank.
using Vector = Pack<Input, VECTOR_TERMS>;
using WarpSums = Sum[MOST_ROWS][SUM_PITCH];

/// Weights are read once, so they leave the L1 cache to the input.
HONE_INLINE Vector load_once(bool present, const void* from) {
#if HONE_ARCH >= 800
  Vector vector = Vector::filled(0);
  u32* const words = vector.words;
  if (present) {
    asm volatile("ld.global.L1::no_allocate.L2::128B.v4.u32 {%0,%1,%2,%3}, [%4];"
                 : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3])
                 : "l"(from));
  }
  return vector;
#else
  return Vector::load_or(present, from);
#endif
}

/// Lane 4 * g + t has vector t of each step: of rows g and g + 8, and of channel g of each octet.
class Multiplier {
 public:
  HONE_INLINE Multiplier(const Operands& operands, Index group, Index first_channel)
      : input_(operands.input + input_offset(group, 0, 0, quad(), 0)) {
#pragma unroll
    for (int octet = 0; octet < OCTETS; ++octet) {
      const Index channel = least(first_channel + 8 * octet + quad(), K - 1);
      lines_[octet] = operands.weights + weight_offset(group, channel, 0, 0);
    }
  }

  HONE_INLINE void load_first_weights() {
#pragma unroll
    for (int step = 0; step < DEPTH; ++step) load_weights(0, step);
  }

  /// Each step's registers take the next round's weights as soon as they are free.
  HONE_INLINE void multiply() {
#pragma unroll 1
    for (Index start = 0; start < C; start += ROUND_TERMS) {
      Vector rows[DEPTH][2];
#pragma unroll
      for (int i = 0; i < 2 * DEPTH; ++i) {
        const Index first = term(start, i / 2);
        const bool present = i % 2 < HALVES && quad() + i % 2 * 8 < ROWS && exists(first);
        rows[i / 2][i % 2] = Vector::load_or(present, input_ + i % 2 * 8 * X_PIXEL + first);
      }
      __syncwarp();  // Or ptxas holds some loads back, until products have waited for the others.
#pragma unroll
      for (int step = 0; step < DEPTH; ++step) {
        add_products(rows[step], weights_[step]);
        if (start + ROUND_TERMS < C) load_weights(start + ROUND_TERMS, step);
      }
    }
  }

  HONE_INLINE void leave_sums(WarpSums& to) const {
#pragma unroll
    for (int i = 0; i < OCTETS * HALVES; ++i) {
      const int row = quad() + i / OCTETS * 8, octet = i % OCTETS, at = i / OCTETS * 2;
      const Sum pair[2] = {sums_[0][octet][at] + sums_[1][octet][at],
                           sums_[0][octet][at + 1] + sums_[1][octet][at + 1]};
      if (row < MOST_ROWS) Pack<Sum, 2>::of(pair).store(&to[row][8 * octet + threadIdx.x % 4 * 2]);
    }
  }

 private:
  static HONE_INLINE int quad() { return threadIdx.x % 32 / 4; }
  static HONE_INLINE Index term(Index start, int step) {
    return start + (threadIdx.x / 32 * DEPTH + step) * STEP_TERMS + threadIdx.x % 4 * VECTOR_TERMS;
  }
  static HONE_INLINE bool exists(Index term) { return C % ROUND_TERMS == 0 || term < C; }

  HONE_INLINE void load_weights(Index start, int step) {
    const Index first = term(start, step);
#pragma unroll
    for (int octet = 0; octet < OCTETS; ++octet) {
      weights_[step][octet] = load_once(exists(first), lines_[octet] + first);
    }
  }

  /// A vector is two products' worth. Each has sums of its own, so neither waits for the other.
  HONE_INLINE void add_products(const Vector (&rows)[2], const Vector (&weights)[OCTETS]) {
#pragma unroll
    for (int part = 0; part < 2; ++part) {
      const u32 *upper = rows[0].words + 2 * part, *lower = rows[1].words + 2 * part;
      const u32 words[4] = {upper[0], lower[0], upper[1], lower[1]};
      const auto a = Fragment<4>::of(words);
#pragma unroll
      for (int octet = 0; octet < OCTETS; ++octet) {
        multiply_add(sums_[part][octet], a, Fragment<2>::of(weights[octet].words + 2 * part));
      }
    }
  }

  const Input* input_;
  const Weight* lines_[OCTETS];
  Vector weights_[DEPTH][OCTETS];
  Sum sums_[2][OCTETS][4] = {};
};
