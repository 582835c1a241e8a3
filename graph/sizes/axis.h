// Where a tensor's true elements lie within its padded shape, and what the padding holds.
#pragma once

#include <optional>

#include "graph/model/graph.h"
#include "graph/sizes/size.h"

namespace hone::sizes {

enum class Padding {
  kAnything,  ///< NaN too.
  kZeros,
  kWeights,  ///< Zeros, unless the whole row is NaN: a softmax's.
  kCopies,   ///< Of the last live position.
  kLevel,    ///< All positions, live or not, hold the same.
};

/// Of `top` positions, the first `live` count.
struct Run {
  Size live = 1;
  int64_t top = 1;
  Padding padding = Padding::kAnything;

  static Run full(int64_t extent) { return {static_cast<Scalar>(extent), extent}; }
  bool is_padded() const { return !live.is_constant(); }
  bool repeats() const { return padding == Padding::kCopies || padding == Padding::kLevel; }
};

/// One run, or several from the outermost where a Reshape has merged axes.
class Axis {
 public:
  Axis() = default;
  explicit Axis(const std::vector<Run>& all);
  /// Its top is the size's.
  static Axis of(const Size& live, Padding padding = Padding::kAnything);

  std::vector<Run> runs;  ///< None of one position, and no two full ones side by side.

  int64_t top() const;
  Size live() const;
  bool is_padded() const;
  /// Whether the live positions are the first ones.
  bool is_prefix() const;
  bool holds(std::initializer_list<Padding> paddings) const;
  bool repeats() const { return holds({Padding::kCopies, Padding::kLevel}); }
  VariableSet variables() const;

  Axis with(Padding padding) const;
  /// After a function of each position by itself.
  Axis mapped() const;
};

using Axes = std::vector<Axis>;

/// Of an elementwise result. Empty unless both have their live positions in the same places.
std::optional<Axis> combined(const Axis& left, const Axis& right);
Axis flattened(std::span<const Axis> axes);
/// Empty if a Reshape to these padded extents would not keep the live elements in whole runs.
std::optional<Axes> regrouped(const Axes& axes, const Integers& tops);
Axes mapped(Axes axes);
Integers tops_of(const Axes& axes);

/// A tensor of the padded graph.
struct Operand {
  TensorId id = kAbsent;
  DataType type = DataType::kUnknown;
  Axes axes;

  size_t rank() const { return axes.size(); }
  bool is_padded() const;
};

}  // namespace hone::sizes
