// Looks at memory after a launch: the output against the reference, and digests of the rest.
#ifndef __CUDACC_RTC__
#pragma once
#include "workload/portable/values.h"
#endif

namespace hone::portable {

struct Comparison {
  Tensor output;
  Word reference;
  double absolute, relative;  ///< An element may be off by absolute + relative * |reference|.
  Word poison_bits;           ///< What each element held before the launch.
  Index spread_begin,
      spread_end;  ///< Outputs, not counting gaps, that may be NaN whatever is wanted.
};

/// All zeros before the first element.
struct Tally {
  double error_squares, reference_squares;
  Word wrong, unwritten, gaps_written;
  Word first_wrong_inverted;  ///< The complement of its index, so that the first is the greatest.
};

HONE_PORTABLE Type reference_type(Type output) {
  return bytes_of(output) >= 4 ? output : Type::kF32;
}

HONE_PORTABLE Word repeated_byte(unsigned char byte, int count) {
  return byte * 0x0101010101010101ULL >> (64 - 8 * count);
}

/// Stores the outputs of a reference that wrote them in their own type. Gives the geometric mean of
/// the sizes that are finite and not 0; 0 if there is none, and -1 if none is even finite.
HONE_PORTABLE double store_answer(Type type, Word from, Word to, Index count) {
  double logs = 0, product = 1, sized = 0, finite = 0;
  for (Index i = 0; i < count; ++i) {
    const Word bits = load_bits(type, from, i);
    const double value = decode(type, bits);
    store_bits(reference_type(type), to, i,
               bytes_of(type) >= 4 ? bits : bits_of_float(static_cast<float>(value)));
    if (!(fabs(value) < 1e300)) continue;
    ++finite;
    sized += value != 0;
    if (value == 0) continue;
    // A logarithm of each would take longer than most references do.
    const double next = product * fabs(value);
    const bool fits = next > 1e-300 && next < 1e300;
    if (!fits) logs += log(product);
    product = fits ? next : fabs(value);
  }
  return finite == 0 ? -1 : sized == 0 ? 0 : exp((logs + log(product)) / sized);
}

HONE_PORTABLE void compare_element(const Comparison& job, Index index, Tally& tally) {
  const Tensor& output = job.output;
  const Word bits = load_bits(output.type, output.address, index);
  const Index dense = dense_index(output, index);
  if (dense < 0) {
    tally.gaps_written += bits != job.poison_bits;
    return;
  }
  const double wanted = load(reference_type(output.type), job.reference, dense);
  const double got = decode(output.type, bits);
  const bool may_be_nan = wanted != wanted || (dense >= job.spread_begin && dense < job.spread_end);
  const bool infinite = fabs(wanted) > 1e300;
  if (got != got ? may_be_nan : infinite && got == wanted) return;
  double error = fabs(got - wanted);
  // Two large integers may be one double.
  if (output.type == Type::kI64 && error == 0 && bits != at<Word>(job.reference, dense)) error = 1;
  tally.error_squares += error * error;
  tally.reference_squares += wanted * wanted;
  if (!infinite && error <= job.absolute + job.relative * fabs(wanted))
    return;  // Never true of NaN.
  if (tally.wrong++ == 0) tally.first_wrong_inverted = ~static_cast<Word>(index);
  tally.unwritten += bits == job.poison_bits;
}

/// Addresses from `begin` up to `end`, inside an allocation of whole 8-byte words.
struct Range {
  Word begin, end;
};

struct Ranges {
  static constexpr int kMost = 32;
  Range items[kMost];
  int count;
};

/// A range's digest is the sum of this over the aligned words that it touches. It is 0 for a range
/// of nothing but kPoison.
HONE_PORTABLE Word digest_word(const Range& range, Word address) {
  Word changed = ~at<Word>(address, 0);
  if (address < range.begin) changed &= ~0ULL << 8 * (range.begin - address);
  if (address + 8 > range.end) changed &= ~0ULL >> 8 * (address + 8 - range.end);
  return scramble(changed) * (address + 1);
}

/// What the kernel ahead of a dependent launch writes at its very end.
struct LateWrite {
  static constexpr int kMost = 24;
  Fill fills[kMost];
  int count;
};

struct Findings {
  Tally tally;
  Word digests[Ranges::kMost];
};

}  // namespace hone::portable
