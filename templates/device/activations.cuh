// The steps of EPILOGUE, for one value. With PRECISE they use library functions, and otherwise the
// hardware's approximations.

// fmaxf and fminf would give the bound for a NaN.
HONE_INLINE float raised_to(float value, float bound) {
#if HONE_ARCH >= 800
  asm("max.NaN.f32 %0, %0, %1;" : "+f"(value) : "f"(bound));
  return value;
#else
  return value < bound ? bound : value;
#endif
}
HONE_INLINE float lowered_to(float value, float bound) {
#if HONE_ARCH >= 800
  asm("min.NaN.f32 %0, %0, %1;" : "+f"(value) : "f"(bound));
  return value;
#else
  return value > bound ? bound : value;
#endif
}

HONE_INLINE float tanh_of(float value) {
#if HONE_ARCH >= 750
  if constexpr (!PRECISE) {
    asm("tanh.approx.f32 %0, %0;" : "+f"(value));
    return value;
  }
#endif
  return tanhf(value);
}
HONE_INLINE float exp_of(float value) { return PRECISE ? expf(value) : __expf(value); }
HONE_INLINE float sigmoid_of(float value) { return __fdividef(1, 1 + exp_of(-value)); }

HONE_INLINE float gelu_of(float value) {
  if constexpr (PRECISE) return 0.5f * value * (1 + erff(value * 0.70710678f));
  // A minimax fit of atanh(erf(x / sqrt(2))); the result is within 3e-5 of the exact one.
  const float square = fminf(value * value, 49);
  const float inner = value * (0.79750788f + square * (0.037005646f - square * 3.5151679e-4f));
  return fmaf(0.5f * value, tanh_of(inner), 0.5f * value);
}

HONE_INLINE float mish_of(float value) {
  const float power = exp_of(fminf(value, 20));
  const float numerator = power * (power + 2);
  return value * __fdividef(numerator, numerator + 2);
}

/// All but a gate, which needs a second value.
template <int INDEX = 0, class Constants>
HONE_INLINE float apply_steps(float value, const Constants& terms, float residual) {
  constexpr StepKind KIND = EPILOGUE[INDEX].kind;
  [[maybe_unused]] constexpr float VALUE = EPILOGUE[INDEX].value;
  if constexpr (KIND == BIAS) value += terms.bias;
  if constexpr (KIND == SCALE) value *= terms.scale;
  if constexpr (KIND == RESIDUAL) value += residual;
  if constexpr (KIND == AT_LEAST) value = raised_to(value, VALUE);
  if constexpr (KIND == AT_MOST) value = lowered_to(value, VALUE);
  if constexpr (KIND == LEAKY_RELU) value = value < 0 ? value * VALUE : value;
  if constexpr (KIND == TANH) value = tanh_of(value);
  if constexpr (KIND == SIGMOID) value = sigmoid_of(value);
  if constexpr (KIND == SILU) value *= sigmoid_of(value);
  if constexpr (KIND == HARD_SWISH) value *= __saturatef(fmaf(value, 1.0f / 6, 0.5f));
  if constexpr (KIND == GELU) value = gelu_of(value);
  if constexpr (KIND == GELU_TANH) {
    const float inner = value * (0.79788456f + 0.035677408f * value * value);
    value = fmaf(0.5f * value, tanh_of(inner), 0.5f * value);
  }
  if constexpr (KIND == MISH) value = mish_of(value);
  if constexpr (KIND == END) {
    return value;
  } else {
    return apply_steps<INDEX + 1>(value, terms, residual);
  }
}
