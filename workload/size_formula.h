// A whole number that follows from a ranged workload's sizes. A recipe holds it as postfix text,
// such as "m 63 + 64 /", so that a stored binary can be launched at any size with no template at
// hand.
#pragma once

#include <string>

#include "workload/workload.h"

namespace hone {

class SizeFormula {
 public:
  SizeFormula(int64_t constant = 0)  // NOLINT(google-explicit-constructor): a number is a formula.
      : top_(constant) {}
  /// The free size of that name, which is a constant unless it ranges. Without one, it is `value`.
  static SizeFormula size(const Workload& workload, std::string_view name, int64_t value);

  bool varies() const { return !text_.empty(); }
  /// Its value at the top of the range.
  int64_t top() const { return top_; }
  std::string text() const { return varies() ? text_ : std::to_string(top_); }

  friend SizeFormula operator+(const SizeFormula& a, const SizeFormula& b) {
    return combine(a, b, "+");
  }
  friend SizeFormula operator-(const SizeFormula& a, const SizeFormula& b) {
    return combine(a, b, "-");
  }
  friend SizeFormula operator*(const SizeFormula& a, const SizeFormula& b) {
    return combine(a, b, "*");
  }
  friend SizeFormula operator/(const SizeFormula& a, const SizeFormula& b) {
    return combine(a, b, "/");
  }
  friend SizeFormula operator%(const SizeFormula& a, const SizeFormula& b) {
    return combine(a, b, "%");
  }
  friend SizeFormula least_of(const SizeFormula& a, const SizeFormula& b) {
    return combine(a, b, "min");
  }
  friend SizeFormula ceil_div(const SizeFormula& a, const SizeFormula& b) {
    return (a + (b - 1)) / b;
  }

 private:
  static SizeFormula combine(const SizeFormula& a, const SizeFormula& b,
                             std::string_view operation);

  int64_t top_;
  std::string text_;
};

// Both throw kBadInput for text that is not a formula of these sizes.

int64_t evaluate_formula(std::string_view text, std::span<const FreeSize> sizes);
/// As a C expression, in which the size at index i is `array[i]`.
std::string formula_in_c(std::string_view text, std::span<const FreeSize> sizes,
                         std::string_view array);

}  // namespace hone
