// Elements in memory, the making of inputs, and what a reference is written with. This is plain C++
// that the host includes and NVRTC compiles, so the CPU's tests cover the GPU's arithmetic too. It
// shares nothing with the templates.
#ifndef __CUDACC_RTC__
#pragma once
#include <cmath>
#define HONE_PORTABLE inline
#else
#define HONE_PORTABLE __device__ inline
#endif

namespace hone::portable {

using Index = long long;
using Word = unsigned long long;  ///< Also an address, on either device.

enum class Type { kF32, kF16, kBf16, kI8, kU8, kI32, kU32, kI64, kF64 };

#ifdef __CUDACC_RTC__
HONE_PORTABLE float float_of_bits(unsigned bits) { return __uint_as_float(bits); }
HONE_PORTABLE unsigned bits_of_float(float value) { return __float_as_uint(value); }
HONE_PORTABLE double double_of_bits(Word bits) { return __longlong_as_double(bits); }
HONE_PORTABLE Word bits_of_double(double value) { return __double_as_longlong(value); }
#else
inline float float_of_bits(unsigned bits) { return __builtin_bit_cast(float, bits); }
inline unsigned bits_of_float(float value) { return __builtin_bit_cast(unsigned, value); }
inline double double_of_bits(Word bits) { return __builtin_bit_cast(double, bits); }
inline Word bits_of_double(double value) { return __builtin_bit_cast(Word, value); }
#endif

template <class Element>
HONE_PORTABLE Element& at(Word address, Index index) {
  return reinterpret_cast<Element*>(address)[index];
}

HONE_PORTABLE int bytes_of(Type type) {
  if (type == Type::kI64 || type == Type::kF64) return 8;
  if (type == Type::kI8 || type == Type::kU8) return 1;
  return type == Type::kF16 || type == Type::kBf16 ? 2 : 4;
}

HONE_PORTABLE Word load_bits(Type type, Word address, Index index) {
  if (bytes_of(type) == 8) return at<Word>(address, index);
  if (bytes_of(type) == 1) return at<unsigned char>(address, index);
  if (bytes_of(type) == 2) return at<unsigned short>(address, index);
  return at<unsigned>(address, index);
}

HONE_PORTABLE void store_bits(Type type, Word address, Index index, Word bits) {
  if (bytes_of(type) == 8) {
    at<Word>(address, index) = bits;
  } else if (bytes_of(type) == 1) {
    at<unsigned char>(address, index) = static_cast<unsigned char>(bits);
  } else if (bytes_of(type) == 2) {
    at<unsigned short>(address, index) = static_cast<unsigned short>(bits);
  } else {
    at<unsigned>(address, index) = static_cast<unsigned>(bits);
  }
}

HONE_PORTABLE float float_of_half(unsigned half) {
#ifdef __CUDACC_RTC__
  float value;
  asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(static_cast<unsigned short>(half)));
  return value;
#else
  // Its exponent and fraction, moved into a float's, give its value times 2^-112.
  const unsigned moved = (half & 0x8000U) << 16 | (half & 0x7FFFU) << 13;
  if ((half & 0x7C00U) == 0x7C00U) return float_of_bits(moved | 0x7F800000U);
  return float_of_bits(moved) * 0x1p112F;
#endif
}

HONE_PORTABLE double decode(Type type, Word wide_bits) {
  const auto bits = static_cast<unsigned>(wide_bits);
  switch (type) {
    case Type::kF64:
      return double_of_bits(wide_bits);
    case Type::kI64:
      return static_cast<double>(static_cast<Index>(wide_bits));
    case Type::kU32:
      return bits;
    case Type::kF32:
      return float_of_bits(bits);
    case Type::kF16:
      return float_of_half(bits);
    case Type::kBf16:
      return float_of_bits(bits << 16);
    case Type::kI8:
      return static_cast<signed char>(bits);
    default:
      return static_cast<int>(bits);
  }
}

/// `value` must be in the type's range. Short floats are cut towards zero.
HONE_PORTABLE Word encode(Type type, float value) {
  const unsigned bits = bits_of_float(value);
  switch (type) {
    case Type::kF64:
      return bits_of_double(value);
    case Type::kF32:
      return bits;
    case Type::kF16:
      return (bits >> 16 & 0x8000U) | (bits_of_float(value * 0x1p-112F) >> 13 & 0x7FFFU);
    case Type::kBf16:
      return bits >> 16;
    default:
      return static_cast<Word>(static_cast<int>(rintf(value)));
  }
}

HONE_PORTABLE double load(Type type, Word address, Index index) {
  return decode(type, load_bits(type, address, index));
}

/// A one-to-one scrambling (SplitMix64's finaliser).
HONE_PORTABLE Word scramble(Word word) {
  word = (word ^ word >> 30) * 0xBF58476D1CE4E5B9ULL;
  word = (word ^ word >> 27) * 0x94D049BB133111EBULL;
  return word ^ word >> 31;
}

/// Neighbouring axes with no gap between them, as one.
struct Run {
  Index extent, stride;
};

/// Elements in memory. It has runs, outermost first, only if its strides leave gaps.
struct Tensor {
  static constexpr int kMostRuns = 4;
  Word address;
  Type type;
  Index span;  ///< Gaps included.
  int run_count;
  Run runs[kMostRuns];
};

/// An element's number when gaps are not counted, or -1 if it is in one.
HONE_PORTABLE Index dense_index(const Tensor& tensor, Index index) {
  if (tensor.run_count == 0) return index;
  Index dense = 0;
  for (int i = 0; i < tensor.run_count; ++i) {
    const Run run = tensor.runs[i];
    const Index along = index / run.stride;
    if (along >= run.extent) return -1;
    dense = dense * run.extent + along;
    index -= along * run.stride;
  }
  return index == 0 ? dense : -1;
}

/// Every bit set is NaN in each float type.
constexpr unsigned char kPoison = 0xFF;

enum class Draw { kUniform, kEnds, kPoisoned };

/// Seeded values from `low` to `high`, or with kEnds those two alone. Gaps get poison.
struct Fill {
  Tensor tensor;
  Draw draw;
  float low, high;
  Word seed;
};

HONE_PORTABLE void fill_element(const Fill& fill, Index index) {
  Word bits = ~0ULL;
  if (fill.draw != Draw::kPoisoned && dense_index(fill.tensor, index) >= 0) {
    const Word random = scramble(fill.seed + static_cast<Word>(index) * 0x9E3779B97F4A7C15ULL);
    const float share = fill.draw == Draw::kEnds ? static_cast<float>(random >> 63)
                                                 : static_cast<float>(random >> 40) * 0x1p-24F;
    bits = encode(fill.tensor.type, fmaf(fill.high - fill.low, share, fill.low));
  }
  store_bits(fill.tensor.type, fill.tensor.address, index, bits);
}

/// Each parameter's address by its Buffer, or 0. An output's is that of the right answer: its
/// elements with no gaps, in its own type if that has four bytes or more, and else as f32. They are
/// rounded to the output's type only if that is an integer.
struct Buffers {
  Word at[24];
};

// A reference is a type of job, a function `compute(const Job&, const Buffers&)` and then
// HONE_REFERENCE(Job), all in this namespace. Each thread calls the function once.
#ifdef __CUDACC_RTC__
// Keeps a parameter from being copied to each thread's stack, on the GPUs that can.
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 700
#define HONE_IN_PLACE const
#else
#define HONE_IN_PLACE const __grid_constant__
#endif
// A reference waits for its loads, so it gains more from a second block than from more registers.
#define HONE_REFERENCE_ENTRY extern "C" __global__ __launch_bounds__(256, 2)

constexpr int kWarpThreads = 32;
HONE_PORTABLE Index thread_number() { return Index(blockIdx.x) * blockDim.x + threadIdx.x; }
HONE_PORTABLE Index thread_count() { return Index(gridDim.x) * blockDim.x; }

/// Over each aligned group of `lanes` threads. The whole warp must call it.
template <class Number>
HONE_PORTABLE Number sum_over_lanes(Number value, int lanes = 32) {
  for (int distance = lanes / 2; distance > 0; distance /= 2) {
    value += __shfl_xor_sync(~0U, value, distance);
  }
  return value;
}
#else
#define HONE_IN_PLACE const
#define HONE_REFERENCE_ENTRY inline

constexpr int kWarpThreads = 1;
inline Index thread_number() { return 0; }
inline Index thread_count() { return 1; }

template <class Number>
Number sum_over_lanes(Number value, int /*lanes*/ = 1) {
  return value;
}
#endif

#define HONE_REFERENCE(Job)                                                       \
  HONE_REFERENCE_ENTRY void hone_reference_##Job(HONE_IN_PLACE Job job,           \
                                                 HONE_IN_PLACE Buffers buffers) { \
    compute(job, buffers);                                                        \
  }

}  // namespace hone::portable
