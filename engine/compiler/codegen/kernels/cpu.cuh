// What the generic kernels need of a CPU. It follows the templates' types.cuh and
// narrow_floats.inc, and gpu.cuh is its twin.
#define HONE_INLINE inline __attribute__((always_inline))
#define HONE_CONSTANT constexpr

extern "C" {
float expf(float), expm1f(float), logf(float), log1pf(float), sqrtf(float), tanhf(float);
float erff(float), sinf(float), cosf(float), floorf(float), ceilf(float), rintf(float);
float powf(float, float), fmodf(float, float), fabsf(float), copysignf(float, float);
float tanf(float), asinf(float), acosf(float), atanf(float), sinhf(float), coshf(float);
float asinhf(float), acoshf(float), atanhf(float), erfcf(float);
double pow(double, double), sqrt(double);
}

HONE_INLINE float widen(f16 value) { return from_f16(value.bits); }
HONE_INLINE float widen(bf16 value) { return from_bf16(value.bits); }
HONE_INLINE void narrow(float value, f16& to) { to.bits = to_f16(value); }
HONE_INLINE void narrow(float value, bf16& to) { to.bits = to_bf16(value); }

/// One thread takes a whole row, so its sum needs more digits than a GPU's partial sums.
using Total = double;
HONE_CONSTANT int in_parallel(int) { return 1; }
HONE_INLINE void wait_for_operands() {}
template <class Combine, class Block, class T, int COUNT>
HONE_INLINE void combine_in_group(T (&)[COUNT]) {}

template <class A, class B>
HONE_CONSTANT auto ceil_div(A a, B b) {
  return (a + b - 1) / b;
}
template <class A, class B>
HONE_CONSTANT auto least(A a, B b) {
  return a < b ? a : b;
}

#define HONE_ENTRY(name, ...)                                                             \
  extern "C" void name(void* const* slots) {                                              \
    using Body = __VA_ARGS__;                                                             \
    Context context;                                                                      \
    for (int i = 0; i < SLOTS; ++i) context.slots[i] = slots[i];                          \
    for (Unsigned block = 0; block < Body::BLOCKS; ++block) Body::run(context, block, 0); \
  }
