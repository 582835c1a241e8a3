// 16-bit floats for the CPU's kernels, rounded to nearest even. Their source has no includes, and
// not every host compiler has _Float16.
inline float float_of_bits(unsigned bits) { return __builtin_bit_cast(float, bits); }
inline unsigned bits_of_float(float value) { return __builtin_bit_cast(unsigned, value); }

inline float from_f16(unsigned short bits) {
  const unsigned rest = (bits & 0x7fffU) << 13;
  const bool finite = (bits & 0x7c00U) != 0x7c00U;
  const float size = finite ? float_of_bits(rest) * 0x1p112F : float_of_bits(rest | 0x7f800000U);
  return (bits & 0x8000U) != 0 ? -size : size;
}

inline unsigned short to_f16(float value) {
  const unsigned sign = bits_of_float(value) >> 16 & 0x8000U;
  const unsigned size = bits_of_float(value) & 0x7fffffffU;
  if (size > 0x7f800000U) return sign | 0x7e00U;
  if (size >= 0x477ff000U) return sign | 0x7c00U;
  // Floats near one half are spaced as the subnormal results are, so the sum does the rounding.
  if (size < 0x38800000U) return sign | (bits_of_float(float_of_bits(size) + 0.5F) - 0x3f000000U);
  return sign | (size - 0x38000000U + 0xfffU + (size >> 13 & 1)) >> 13;
}

inline float from_bf16(unsigned short bits) { return float_of_bits(unsigned{bits} << 16); }

inline unsigned short to_bf16(float value) {
  const unsigned bits = bits_of_float(value);
  return __builtin_isnan(value) ? 0x7fffU : (bits + 0x7fffU + (bits >> 16 & 1)) >> 16;
}
