// The extents of a problem that may follow the sizes of a ranged workload.
#pragma once

#include "workload/size_formula.h"

namespace hone {

struct Operand;
struct Problem;

struct Strides {
  SizeFormula group, image, pixel, channel;
};

struct Extents {
  SizeFormula groups, n, h, w, p, q;

  Strides of_input(const Operand& operand) const { return strides(operand, h * w); }
  Strides of_output(const Operand& operand) const { return strides(operand, p * q); }

 private:
  /// One that steps over all of an image's pixels grows with their number.
  static Strides strides(const Operand& operand, const SizeFormula& pixels);
};

/// Of the problem that the workload's top was lowered to.
Extents extents_of(const Workload& workload, const Problem& top);

}  // namespace hone
