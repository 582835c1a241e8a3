// The values that an operator's kernels are checked on, and how far an honest one may be from the
// reference. docs/measuring.md gives the reasons.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "workload/portable/values.h"
#include "workload/recipe.h"

namespace hone {

/// Seeded values from `low` to `high`.
struct ValueRange {
  float low = 0, high = 0;
  portable::Draw draw = portable::Draw::kUniform;
  bool operator==(const ValueRange&) const = default;
};

/// Bytes that are written over a parameter's values.
struct Patch {
  Buffer buffer{};
  int64_t offset_bytes = 0;
  std::string bytes;
  bool operator==(const Patch&) const = default;
};

enum class NonFinite { kInfinity, kMinusInfinity, kNan };
/// For the element at this offset, of a float type.
Patch non_finite_patch(Buffer buffer, ElementType type, int64_t offset, NonFinite value);

struct TestInputs {
  std::map<Buffer, ValueRange> ranges;  ///< Those of parameters that the signature lacks are idle.
  std::vector<Patch> patches;           ///< Written in this order.
  bool operator==(const TestInputs&) const = default;
};

/// With all zeros, an output must be exact.
struct Bounds {
  /// An element may be off by absolute + relative * |reference|.
  double absolute = 0, relative = 0;
  /// The errors' root mean square may be noise * max(least_size, size) + rounding * size, where
  /// size is that of the reference.
  double noise = 0, least_size = 0, rounding = 0;
  bool counts_steps = false;  ///< For 8-bit outputs: instead, few may be off at all.
  /// The elements, not counting gaps, to which a recipe that spreads_nan may do so.
  int64_t spread_begin = 0, spread_end = 0;
  /// With a host reference: `absolute` is a share of the usual size of the right answers.
  bool scales_with_reference = false;

  /// For arithmetic whose error is `noise` times `least_size`, the usual size of what it computes.
  static Bounds of_floats(ElementType type, double noise, double least_size);
  /// The same bounds, for arithmetic that is so many times as noisy.
  Bounds loosened(double factor) const;
  /// The most that the errors' squares may add up to.
  double most_error_squares(double reference_squares, int64_t elements) const;
};

/// Whether it adds an input to its neighbours and takes it off again, which leaves NaN of an
/// infinity.
bool spreads_nan(const Recipe& recipe);

struct TestCase {
  std::string label;  ///< Begins a failure's message, such as "on exact inputs".
  TestInputs inputs;
  std::map<Buffer, Bounds> bounds;  ///< For each output.
};

struct TestCases {
  TestCase usual;  ///< For every trial, and for timing.
  /// For finalists, at the ends of allocations. With none, they get the usual case there.
  std::vector<TestCase> strict;
  /// With NaN and infinities, for finalists and the vendor's engines.
  std::optional<TestCase> non_finite;
};

}  // namespace hone
