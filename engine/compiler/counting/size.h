// An integer that a pass computes, with the interval that it lies in.
#pragma once

#include "engine/compiler/counting/writer.h"

namespace hone::engine::counting {

struct Size {
  Size(int64_t fixed = 0)  // NOLINT(google-explicit-constructor)
      : least(static_cast<Scalar>(fixed)), most(least) {}
  Size(Scalar lowest, Scalar highest, TensorId scalar)
      : least(lowest), most(highest), value(lowest == highest ? kAbsent : scalar) {}

  Scalar least, most;
  TensorId value = kAbsent;  ///< An int64 scalar, unless it is fixed.

  bool is_fixed() const { return value == kAbsent; }
  /// `most`, as the extent of an axis. Throws ShapeConflict if that is too long.
  int64_t bound() const;
  /// Whether they are surely equal. Tensors are shared, so those that are made alike are.
  bool operator==(const Size&) const = default;
};

using Sizes = std::vector<Size>;

/// It writes no node for what the intervals settle. A truth is 0 or 1.
class SizeWriter : public Writer {
 public:
  using Writer::Writer;

  TensorId tensor_of(const Size& size);
  /// As a bool.
  TensorId truth_of(const Size& size) { return cast(tensor_of(size), DataType::kBool); }

  Size plus(const Size& a, const Size& b);
  Size minus(const Size& a, const Size& b);
  Size times(const Size& a, const Size& b);
  Size product_of(std::span<const Size> factors);
  /// Rounds towards zero. Throws ShapeConflict unless the divisor is surely positive.
  Size over(const Size& a, const Size& b);
  Size smaller(const Size& a, const Size& b);
  Size larger(const Size& a, const Size& b);
  Size less(const Size& a, const Size& b);
  Size at_most(const Size& a, const Size& b);
  Size equal(const Size& a, const Size& b);
  Size select(const Size& truth, const Size& chosen, const Size& otherwise);

  /// A pass for which it is false ends with an error: the node's label, and then `fault`.
  void require(const Size& truth, std::string_view fault);
  /// The size, which is required not to be negative.
  Size as_extent(const Size& size);

 private:
  Size computed(std::string_view op, const Size& a, const Size& b, Scalar least, Scalar most);
  Size compared(std::string_view op, const Size& a, const Size& b);
  bool is_surely_at_most(const Size& a, const Size& b) const;
};

}  // namespace hone::engine::counting
