// From sums to stored outputs: scales, bias, residual, activations and rounding.
constexpr bool HAS_SUM_SCALE = INTEGER && !SAME<Output, int>;

struct ChannelTerms {
  float bias, scale, sum_scale;

  template <int COUNT>
  static HONE_INLINE void load(const float* biases, const float* scales, const float* sum_scales,
                               ChannelTerms (&terms)[COUNT]) {
    using Values = Pack<float, COUNT>;
    const Values bias = Values::load_or(HAS_BIAS, biases);
    const Values scale = Values::load_or(HAS_SCALE, scales);
    const Values sum_scale = Values::load_or(HAS_SUM_SCALE, sum_scales);
#pragma unroll
    for (int i = 0; i < COUNT; ++i) terms[i] = {bias[i], scale[i], sum_scale[i]};
  }

  /// From global memory; `first` is a multiple of COUNT.
  template <int COUNT>
  static HONE_INLINE void load(const Operands& operands, Index first,
                               ChannelTerms (&terms)[COUNT]) {
    load(operands.bias + first, operands.scale + first, operands.sum_scale + first, terms);
  }
};

/// The terms of a tile's channels in shared memory, fetched while the tile is multiplied.
template <int WIDTH>
struct ChannelTable {
  static constexpr int COLUMNS = HAS_BIAS + HAS_SCALE + HAS_SUM_SCALE;
  static constexpr int BYTES = COLUMNS * WIDTH * 4;
  float* values;

  /// The copies must be committed and awaited, and the threads synchronised, before read().
  template <int THREADS>
  HONE_INLINE void fetch(const Operands& operands, Index group, Index first, int thread) const {
#pragma unroll
    for (int turn = 0; turn < ceil_div(WIDTH, THREADS); ++turn) {
      const int i = turn * THREADS + thread;
      if (i >= WIDTH) break;
      const Index index = channel_index(group, least(first + i, K - 1));
      if constexpr (HAS_BIAS) copy_async<4>(values + i, operands.bias + index, true);
      if constexpr (HAS_SCALE) {
        copy_async<4>(values + HAS_BIAS * WIDTH + i, operands.scale + index, true);
      }
      if constexpr (HAS_SUM_SCALE) {
        copy_async<4>(values + (COLUMNS - 1) * WIDTH + i, operands.sum_scale + index, true);
      }
    }
  }

  template <int COUNT>
  HONE_INLINE void read(int first, ChannelTerms (&terms)[COUNT]) const {
    const float* from = values + first;
    ChannelTerms::load(from, from + HAS_BIAS * WIDTH, from + (COLUMNS - 1) * WIDTH, terms);
  }
};

/// The 8-bit output, in the low byte.
HONE_INLINE int quantise(const Operands& operands, float value) {
  constexpr int LOWEST = SAME<Output, i8> ? -128 : 0;
  constexpr float ROUNDER = 12582912;  // 1.5 * 2^23: adding it leaves the nearest integer's bits.
  const float lowest = LOWEST - operands.output_zero;
  const float clamped = fminf(fmaxf(value * operands.inverse_output_scale, lowest), lowest + 255);
  return __float_as_int(__fadd_rn(clamped, ROUNDER)) + operands.output_zero;
}

template <int COUNT>
HONE_INLINE Pack<Output, COUNT> load_residual(const Operands& operands, Index group,
                                              const Position& at, Index channel) {
  return Pack<Output, COUNT>::load_or(HAS_RESIDUAL && at.valid && channel < K,
                                      operands.residual + at.residual_offset(group, channel));
}

/// COUNT outputs of neighbouring channels.
template <int COUNT, class Value>
HONE_INLINE Pack<Output, COUNT> finish(const Operands& operands, const Value (&sums)[COUNT],
                                       const ChannelTerms (&terms)[COUNT],
                                       const Pack<Output, COUNT>& residual) {
  using Result = Pack<Output, COUNT>;
  if constexpr (SAME<Output, int>) {
    return Result::of(sums);
  } else {
    float values[COUNT];
    [[maybe_unused]] int bytes[COUNT];
#pragma unroll
    for (int i = 0; i < COUNT; ++i) {
      const float sum = HAS_SUM_SCALE ? sums[i] * terms[i].sum_scale : sums[i];
      if constexpr (sizeof(Output) == 1) {
        const float addend = (residual[i] - operands.residual_zero) * operands.residual_scale;
        bytes[i] = quantise(operands, apply_steps(sum, terms[i], addend));
      } else {
        values[i] = apply_steps(sum, terms[i], residual[i]);
      }
    }
    if constexpr (sizeof(Output) == 1) {
      return Result::of(bytes);
    } else {
      return Result::of(values);
    }
  }
}

/// The same, from COUNT gates and the sums that they multiply.
template <int COUNT, class Value>
HONE_INLINE Pack<Output, COUNT> finish_gated(const Value* gates, const Value* partners,
                                             const ChannelTerms (&gate_terms)[COUNT],
                                             const ChannelTerms (&partner_terms)[COUNT]) {
  float values[COUNT];
#pragma unroll
  for (int i = 0; i < COUNT; ++i) {
    const float partner = HAS_BIAS ? partners[i] + partner_terms[i].bias : partners[i];
    values[i] = apply_steps(gates[i], gate_terms[i], 0) * partner;
  }
  return Pack<Output, COUNT>::of(values);
}

/// With a gate, `channel` is that of the first gate.
template <int COUNT>
HONE_INLINE void store_outputs(const Operands& operands, Index group, const Position& at,
                               Index channel, const Pack<Output, COUNT>& outputs) {
  if (at.valid && channel < K) {
    Output* const first = operands.output + at.output_offset(group, output_channel(channel));
#pragma unroll
    for (int copy = 0; copy < UPSAMPLE_Y * UPSAMPLE_X; ++copy) {
      outputs.store(first + (copy / UPSAMPLE_X * Q * UPSAMPLE_X + copy % UPSAMPLE_X) * Y_PIXEL);
    }
  }
}
