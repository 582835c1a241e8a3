// Conversions and the PTX that every kernel uses. Kernels include no header, which keeps NVRTC
// fast: a recipe's source is types.cuh and this file, then each kernel's parameters and files.
#define HONE_INLINE __device__ __forceinline__
#define HONE_CONSTANT __host__ __device__ constexpr
// Tests set this lower, to run older cards' code on a newer one.
#ifndef HONE_ARCH
#define HONE_ARCH __CUDA_ARCH__
#endif
// Likewise, for older compilers' code.
#ifndef HONE_COMPILER
#define HONE_COMPILER (__CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__)
#endif

template <class A, class B>
constexpr bool SAME = false;
template <class A>
constexpr bool SAME<A, A> = true;

template <class A, class B>
HONE_CONSTANT auto ceil_div(A a, B b) {
  return (a + b - 1) / b;
}
template <class A, class B>
HONE_CONSTANT auto least(A a, B b) {
  return a < b ? a : b;
}
template <class A, class B>
HONE_CONSTANT auto most(A a, B b) {
  return a < b ? b : a;
}

struct Quantisation {
  int input_zero, output_zero, residual_zero;
  float output_scale, residual_scale;
};

// No pointer is __restrict__: that would let loads move above wait_for_predecessor().
#define HONE_PARAMETERS                                                                        \
  const char *input, const char *weights, char *output, const float *bias, const float *scale, \
      const char *residual, const float *sum_scale, const int *weights_zero,                   \
      const Quantisation *quantisation, char *packed, char *workspace HONE_MORE_BUFFERS HONE_SIZES
#define HONE_ARGUMENTS \
  input, weights, output, bias, scale, residual, sum_scale, weights_zero, quantisation

/// Only constants may be touched before this returns.
HONE_INLINE void wait_for_predecessor() {
#if HONE_ARCH >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}
/// Lets the next kernel start its prologue.
HONE_INLINE void release_successor() {
#if HONE_ARCH >= 900
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

HONE_INLINE u32 shared_address(const void* pointer) {
  return u32(__cvta_generic_to_shared(pointer));
}

/// Two 16-bit values in one word, `low` first.
template <class T>
HONE_INLINE u32 narrow_pair(float low, float high) {
  u32 word;
#if HONE_ARCH >= 800
  if constexpr (SAME<T, f16>)
    asm("cvt.rn.f16x2.f32 %0, %2, %1;" : "=r"(word) : "f"(low), "f"(high));
  if constexpr (SAME<T, bf16>) {
    asm("cvt.rn.bf16x2.f32 %0, %2, %1;" : "=r"(word) : "f"(low), "f"(high));
  }
#else
  const auto narrow = [](float value) -> u32 {
    if constexpr (SAME<T, f16>) {
      u16 bits;
      asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
      return bits;
    } else {
      const u32 bits = __float_as_uint(value);
      return value != value ? 0x7fff : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
    }
  };
  word = narrow(low) | narrow(high) << 16;
#endif
  return word;
}

/// COUNT neighbouring elements, held as words so that they move in one access. COUNT is a power of
/// two, and addresses are aligned to the pack's size or to 16 bytes.
template <class T, int COUNT>
struct Pack {
  static constexpr int BYTES = sizeof(T) * COUNT;
  static constexpr int WORDS = ceil_div(BYTES, 4);
  u32 words[WORDS];

  static HONE_INLINE Pack load(const void* from) {
    Pack pack;
    if constexpr (BYTES == 1) pack.words[0] = *static_cast<const u8*>(from);
    if constexpr (BYTES == 2) pack.words[0] = *static_cast<const u16*>(from);
    if constexpr (BYTES == 4) pack.words[0] = *static_cast<const u32*>(from);
    if constexpr (BYTES == 8) {
      const uint2 two = *static_cast<const uint2*>(from);
      pack.words[0] = two.x, pack.words[1] = two.y;
    }
    if constexpr (BYTES >= 16) {
#pragma unroll
      for (int i = 0; i < WORDS; i += 4) {
        const uint4 four = static_cast<const uint4*>(from)[i / 4];
        pack.words[i] = four.x, pack.words[i + 1] = four.y;
        pack.words[i + 2] = four.z, pack.words[i + 3] = four.w;
      }
    }
    return pack;
  }

  /// Copies of an 8-bit zero point; for any other type, `zero` must be 0.
  static HONE_INLINE Pack filled(int zero) {
    Pack pack;
#pragma unroll
    for (int i = 0; i < WORDS; ++i) {
      pack.words[i] = (zero & 0xff) * (BYTES == 1 ? 1u : BYTES == 2 ? 0x0101u : 0x01010101u);
    }
    return pack;
  }

  static HONE_INLINE Pack load_or(bool present, const void* from, int zero = 0) {
    Pack pack = filled(zero);
    if (present) pack = load(from);
    return pack;
  }

  /// From the low bits of each value: integers, or the bits of f32.
  static HONE_INLINE Pack of(const int (&values)[COUNT]) {
    Pack pack = filled(0);
#pragma unroll
    for (int i = 0; i < COUNT; ++i) {
      if constexpr (sizeof(T) == 4) {
        pack.words[i] = values[i];
      } else {
        const u32 selector = (0x3210 & ~(0xf << i % 4 * 4)) | 4 << i % 4 * 4;
        pack.words[i / 4] = __byte_perm(pack.words[i / 4], values[i], selector);
      }
    }
    return pack;
  }

  /// Rounded to the nearest value of a floating type.
  static HONE_INLINE Pack of(const float (&values)[COUNT]) {
    Pack pack;
#pragma unroll
    for (int i = 0; i < WORDS; ++i) {
      if constexpr (sizeof(T) == 4) {
        pack.words[i] = __float_as_uint(values[i]);
      } else {
        pack.words[i] = narrow_pair<T>(values[2 * i], COUNT > 1 ? values[(2 * i + 1) % COUNT] : 0);
      }
    }
    return pack;
  }

  HONE_INLINE void store(void* to) const {
    if constexpr (BYTES == 1) *static_cast<u8*>(to) = u8(words[0]);
    if constexpr (BYTES == 2) *static_cast<u16*>(to) = u16(words[0]);
    if constexpr (BYTES == 4) *static_cast<u32*>(to) = words[0];
    if constexpr (BYTES == 8) *static_cast<uint2*>(to) = {words[0], words[1]};
    if constexpr (BYTES >= 16) {
#pragma unroll
      for (int i = 0; i < WORDS; i += 4) {
        static_cast<uint4*>(to)[i / 4] = {words[i], words[i + 1], words[i + 2], words[i + 3]};
      }
    }
  }

  /// Puts `part` at element `first`, which must still hold zeros.
  template <int PART>
  HONE_INLINE void insert(int first, const Pack<T, PART>& part) {
    const int byte = first * sizeof(T);
#pragma unroll
    for (int i = 0; i < part.WORDS; ++i) words[byte / 4 + i] |= part.words[i] << byte % 4 * 8;
  }

  /// A float, or an int for the integer types.
  HONE_INLINE auto operator[](int i) const {
    const u32 bits = words[i * sizeof(T) / 4] >> i * sizeof(T) % 4 * 8;
    if constexpr (SAME<T, f32>) {
      return __uint_as_float(bits);
    } else if constexpr (SAME<T, bf16>) {
      return __uint_as_float(bits << 16);
    } else if constexpr (SAME<T, f16>) {
      float value;
      asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(u16(bits)));
      return value;
    } else {
      return int(T(bits));
    }
  }
};

constexpr bool HAS_ASYNC_COPY =
#if HONE_ARCH >= 800
    true;
#else
    false;
#endif

/// Starts copying 4, 8 or 16 bytes to shared memory, or zeros if they are not `present`. Before
/// sm_80 the copy is done at once.
template <int BYTES>
HONE_INLINE void copy_async(void* to, const void* from, bool present) {
  if constexpr (!HAS_ASYNC_COPY) {
    Pack<u8, BYTES>::load_or(present, from).store(to);
  } else if constexpr (BYTES == 16) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(shared_address(to)),
                 "l"(from), "r"(present ? 16 : 0)
                 : "memory");
  } else {
    asm volatile("cp.async.ca.shared.global [%0], [%1], %2, %3;" ::"r"(shared_address(to)),
                 "l"(from), "n"(BYTES), "r"(present ? BYTES : 0)
                 : "memory");
  }
}
HONE_INLINE void commit_copies() {
  if constexpr (HAS_ASYNC_COPY) asm volatile("cp.async.commit_group;" ::: "memory");
}
/// Waits until at most PENDING of this thread's committed groups are under way.
template <int PENDING>
HONE_INLINE void wait_for_copies() {
  if constexpr (HAS_ASYNC_COPY) asm volatile("cp.async.wait_group %0;" ::"n"(PENDING) : "memory");
}

/// Four 8x8 matrices of 16-bit elements; lane i gives the address of row i % 8 of matrix i / 8.
HONE_INLINE void load_matrices(u32 (&to)[4], u32 address) {
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];"
               : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3])
               : "r"(address)
               : "memory");
}
HONE_INLINE void load_matrices(u32 (&to)[2], u32 address) {
  asm volatile("ldmatrix.sync.aligned.m8n8.x2.shared.b16 {%0,%1}, [%2];"
               : "=r"(to[0]), "=r"(to[1])
               : "r"(address)
               : "memory");
}

/// An f32 is exactly its high part, which is a finite tf32, plus its low part. An infinite high
/// part would make NaN of the low one, and of its product with any low part that is zero.
HONE_INLINE u32 tf32_high(u32 bits) {
  constexpr float LARGEST = 0x1.fffffep127f;
  float value = __uint_as_float(bits);
#if HONE_ARCH >= 860
  asm("min.xorsign.abs.f32 %0, %0, %1;" : "+f"(value) : "f"(LARGEST));
#else
  value = fmaxf(fminf(value, LARGEST), -LARGEST);
#endif
  return __float_as_uint(value) & 0xffffe000;
}
HONE_INLINE u32 tf32_low(u32 bits) {
  return __float_as_uint(__uint_as_float(bits) - __uint_as_float(tf32_high(bits)));
}
