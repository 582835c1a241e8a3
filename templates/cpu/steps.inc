// The steps of EPILOGUE for one value, all but a gate.
template <int INDEX = 0, class Operands>
static float apply_steps(float value, const Operands& operands, long long channel, long long residual) {
  constexpr Step STEP = EPILOGUE[INDEX];
  if (STEP.kind == BIAS) value += operands.bias[channel];
  if (STEP.kind == SCALE) value *= operands.scale[channel];
  if constexpr (STEP.kind == RESIDUAL) value += operands.residual[residual];
  if (STEP.kind == AT_LEAST) value = value < STEP.value ? STEP.value : value;
  if (STEP.kind == AT_MOST) value = value > STEP.value ? STEP.value : value;
  if (STEP.kind == LEAKY_RELU) value *= value < 0 ? STEP.value : 1;
  if (STEP.kind == TANH) value = __builtin_tanhf(value);
  if (STEP.kind == SIGMOID) value = 1 / (1 + __builtin_expf(-value));
  if (STEP.kind == SILU) value /= 1 + __builtin_expf(-value);
  if (STEP.kind == HARD_SWISH) value *= value < -3 ? 0 : value > 3 ? 1 : value / 6 + 0.5f;
  if (STEP.kind == GELU) value *= 0.5f + 0.5f * __builtin_erff(value * 0.70710678f);
  if (STEP.kind == GELU_TANH) {
    value *= 0.5f + 0.5f * __builtin_tanhf(value * (0.79788456f + 0.035677408f * value * value));
  }
  if (STEP.kind == MISH) value *= __builtin_tanhf(__builtin_log1pf(__builtin_expf(value)));
  if constexpr (STEP.kind == END) {
    return value;
  } else {
    return apply_steps<INDEX + 1>(value, operands, channel, residual);
  }
}
