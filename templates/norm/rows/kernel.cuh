// Layer norm, RMS norm and softmax. A team of LANES threads takes ROWS rows at once. With HELD, a
// row is read once and stays in registers; a longer one is read again for each pass over it.
constexpr int TEAMS = THREADS / LANES, TURNS = ceil_div(i64(VECTORS), LANES);
constexpr int UNROLL = HELD ? TURNS : 4;

/// Over the team. Each call in a kernel has a `slot` of its own, so one barrier is enough.
template <bool GREATEST>
HONE_INLINE float over_team(float value, int slot) {
  const auto combined = [](float a, float b) { return GREATEST ? fmaxf(a, b) : a + b; };
#pragma unroll
  for (int reach = least(LANES, 32) / 2; reach > 0; reach /= 2) {
    value = combined(value, __shfl_xor_sync(~0u, value, reach));
  }
  if constexpr (LANES > 32) {
    __shared__ float parts[2 * ROWS][THREADS / 32];
    if (threadIdx.x % 32 == 0) parts[slot][threadIdx.x / 32] = value;
    __syncthreads();
    const float* ours = parts[slot] + threadIdx.x / LANES * (LANES / 32);
    value = ours[0];
#pragma unroll
    for (int warp = 1; warp < LANES / 32; ++warp) value = combined(value, ours[warp]);
  }
  return value;
}

HONE_INLINE int vector_of(int turn) { return turn * LANES + threadIdx.x % LANES; }
HONE_INLINE bool has_vector(int turn) {
  return VECTORS % LANES == 0 || turn < TURNS - 1 || threadIdx.x % LANES < VECTORS % LANES;
}

/// A thread's part of a row.
class Row {
 public:
  HONE_INLINE void load(const Operands& operands, i64 row) {
    start_ = row * CHANNELS;
    // Values are taken relative to the first, so that a row of equal ones has no spread at all.
    origin_ = CENTRES && !SOFTMAX ? Terms<1>::load(operands, start_)[0] : 0;
#pragma unroll
    for (int turn = 0; turn < (HELD ? TURNS : 0); ++turn) {
      held_[turn] = Terms<>::load(operands, offset(turn), has_vector(turn));
    }
  }

  HONE_INLINE void take_statistics(const Operands& operands, int slot) {
    centre_ = SOFTMAX ? __uint_as_float(0xff800000) : 0;
    if constexpr (CENTRES) {
      for_each_value(operands,
                     [&](float x) { centre_ = SOFTMAX ? fmaxf(centre_, x) : centre_ + x; });
      centre_ = over_team<SOFTMAX>(centre_, slot) * (SOFTMAX ? 1 : 1.0f / CHANNELS);
    }
    float total = 0;
    for_each_value(operands, [&](float x) {
      total += SOFTMAX ? exp_of(x - centre_) : (x - centre_) * (x - centre_);
    });
    total = over_team<false>(total, slot + 1);
    factor_ = SOFTMAX ? 1 / total : rsqrtf(total * (1.0f / CHANNELS) + EPSILON);
  }

  HONE_INLINE void store(const Operands& operands, const ChannelConstants* early) const {
    for_each_vector(operands, [&](int turn, const Terms<>& terms) {
      Values normalised;
#pragma unroll
      for (int i = 0; i < VECTOR; ++i) {
        const float centred = terms[i] - origin_ - centre_;
        normalised[i] = (SOFTMAX ? exp_of(centred) : centred) * factor_;
      }
      finish(operands, offset(turn), terms, normalised,
             EARLY ? early[turn] : ChannelConstants::load(operands, vector_of(turn)));
    });
  }

 private:
  HONE_INLINE i64 offset(int turn) const { return start_ + i64(vector_of(turn)) * VECTOR; }

  template <class Visitor>
  HONE_INLINE void for_each_vector(const Operands& operands, const Visitor& visit) const {
#pragma unroll UNROLL
    for (int turn = 0; turn < TURNS; ++turn) {
      if (!has_vector(turn)) continue;
      visit(turn, HELD ? held_[HELD ? turn : 0] : Terms<>::load(operands, offset(turn)));
    }
  }
  template <class Visitor>
  HONE_INLINE void for_each_value(const Operands& operands, const Visitor& visit) const {
    for_each_vector(operands, [&](int, const Terms<>& terms) {
#pragma unroll
      for (int i = 0; i < VECTOR; ++i) visit(terms[i] - origin_);
    });
  }

  Terms<> held_[HELD ? TURNS : 1];
  i64 start_;
  float origin_, centre_, factor_;
};

extern "C" __global__ void __launch_bounds__(THREADS) hone_norm_rows(NORM_PARAMETERS, i64 rows) {
  const Operands operands{NORM_ARGUMENTS};
  ChannelConstants early[EARLY ? TURNS : 1];
#pragma unroll
  for (int turn = 0; turn < (EARLY ? TURNS : 0); ++turn) {
    early[turn] = ChannelConstants::load(operands, vector_of(turn));
  }
  release_successor();  // This kernel is too short to hide a layer's prologue by itself.
  wait_for_predecessor();

  // A team past the end goes through the last row, as its block's barriers need it.
  const i64 first = (i64(blockIdx.x) * TEAMS + threadIdx.x / LANES) * ROWS;
  Row ours[ROWS];
#pragma unroll
  for (int i = 0; i < ROWS; ++i) ours[i].load(operands, least(first + i, rows - 1));
#pragma unroll
  for (int i = 0; i < ROWS; ++i) ours[i].take_statistics(operands, 2 * i);
#pragma unroll
  for (int i = 0; i < ROWS; ++i) {
    if (first + i < rows) ours[i].store(operands, early);
  }
}
