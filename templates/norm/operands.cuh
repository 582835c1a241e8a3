// How the norms' kernels read and write VECTOR neighbouring channels.
#define NORM_PARAMETERS                                                                           \
  const Input *input, Output *output, const float *bias, const float *scale, const Input *addend, \
      Input *sum
#define NORM_ARGUMENTS input, output, bias, scale, addend, sum

constexpr int VECTORS = CHANNELS / VECTOR;  // Of a pixel or a row.
using Values = float[VECTOR];

struct Operands {
  const Input* input;
  Output* output;
  const float *bias, *scale;
  const Input* addend;
  Input* sum;
};

/// COUNT inputs, each with its residual, as they lie in memory.
template <int COUNT = VECTOR>
struct Terms {
  Pack<Input, COUNT> inputs, addends;

  static HONE_INLINE Terms load(const Operands& operands, i64 offset, bool present = true) {
    return {Pack<Input, COUNT>::load_or(present, operands.input + offset),
            Pack<Input, COUNT>::load_or(ADDS && present, operands.addend + offset)};
  }
  HONE_INLINE float operator[](int i) const { return ADDS ? inputs[i] + addends[i] : inputs[i]; }
};

struct ChannelConstants {
  Pack<float, VECTOR> biases, scales;

  static HONE_INLINE ChannelConstants load(const Operands& operands, int vector) {
    const i64 first = i64(least(vector, VECTORS - 1)) * VECTOR;
    return {Pack<float, VECTOR>::load_or(HAS_BIAS, operands.bias + first),
            Pack<float, VECTOR>::load_or(HAS_SCALE, operands.scale + first)};
  }
};

/// Takes the normalised values through the epilogue, and stores them and the sum.
HONE_INLINE void finish(const Operands& operands, i64 offset, const Terms<>& terms,
                        const Values& normalised, const ChannelConstants& constants) {
  Values results, sums;
#pragma unroll
  for (int i = 0; i < VECTOR; ++i) {
    const struct { float bias, scale; } own{constants.biases[i], constants.scales[i]};
    results[i] = apply_steps(normalised[i], own, 0);
    sums[i] = terms[i];
  }
  Pack<Output, VECTOR>::of(results).store(operands.output + offset);
  if constexpr (KEEPS_SUM) Pack<Input, VECTOR>::of(sums).store(operands.sum + offset);
}
