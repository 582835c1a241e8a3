// Extents that may be unknown, and what is known about a tensor.
#pragma once

#include <cmath>
#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace hone {

/// An integer or "unknown". Arithmetic carries "unknown" along, and throws kBadInput on overflow.
class Dim {
 public:
  Dim() = default;
  Dim(int64_t value) : value_(value) {}  // NOLINT(google-explicit-constructor)

  bool known() const { return value_ != kUnknown; }
  int64_t operator*() const { return value_; }
  bool operator==(const Dim&) const = default;

 private:
  static constexpr int64_t kUnknown = std::numeric_limits<int64_t>::min();
  int64_t value_ = kUnknown;
};

Dim operator+(Dim left, Dim right);
Dim operator-(Dim left, Dim right);
Dim operator*(Dim left, Dim right);
/// Rounds down. Unknown unless the divisor is positive.
Dim operator/(Dim left, Dim right);

using Shape = std::vector<Dim>;
using Integers = std::vector<int64_t>;

Dim product(std::span<const Dim> dims);
bool is_complete(const Shape& shape);
/// Of a complete shape.
Integers extents_of(const Shape& shape);
/// "1x3x?x?", or "scalar".
std::string to_text(const Shape& shape);

/// ONNX's numbering. Other values occur, and mean types that no kernel takes.
enum class DataType : int32_t {
  kUnknown = 0,
  kFloat = 1,
  kUint8 = 2,
  kInt8 = 3,
  kUint16 = 4,
  kInt16 = 5,
  kInt32 = 6,
  kInt64 = 7,
  kBool = 9,
  kFloat16 = 10,
  kDouble = 11,
  kUint32 = 12,
  kUint64 = 13,
  kBfloat16 = 16,
  kUint4 = 21,
  kInt4 = 22,
};

bool is_float(DataType type);

/// Holds every int64 and every double exactly. NaN stands for "unknown".
using Scalar = long double;
static_assert(std::numeric_limits<Scalar>::digits >= 64);
inline constexpr Scalar kUnknownScalar = std::numeric_limits<Scalar>::quiet_NaN();
using Values = std::vector<Scalar>;

Scalar to_scalar(Dim dim);
/// Rounds towards zero. Unknown if the value is, or is no int64.
Dim to_dim(Scalar value);

/// Past this, a constant does more than arithmetic: it masks, overflows or rounds.
inline constexpr Scalar kLargestOrdinary = 32768;

/// Matrices that are `within` up to `diagonal` columns right of the main diagonal, and else
/// `beyond`.
struct Triangle {
  int64_t diagonal = 0;
  Scalar within = 0, beyond = 0;
};

struct TensorInfo {
  DataType type = DataType::kUnknown;
  std::optional<Shape> shape;            ///< Empty if even the rank is unknown.
  std::shared_ptr<const Values> values;  ///< One for each element; null for all but small tensors.
  std::shared_ptr<const std::vector<TensorInfo>> items;  ///< Of a sequence.
  bool all_zero = false;             ///< Known of some tensors that are too large for `values`.
  bool has_huge_value = false;       ///< Likewise: one is past kLargestOrdinary.
  std::optional<Triangle> triangle;  ///< Known of a stored mask that is too large for them.

  bool constant = false;     ///< Depends on weights and shapes alone.
  bool needs_layer = false;  ///< It is constant, but only a layer's kernel can compute it.
  bool notes_stale = false;  ///< The file's shape notes no longer hold here.
  int cause = -1;            ///< Why something is unknown: an index into ShapedGraph::causes.

  bool has_shape() const { return shape && is_complete(*shape); }
  /// Whether it is known before the first pass, so that a layer may fold it or pack it.
  bool is_foldable() const { return constant && !needs_layer; }
  /// Whether every value is known.
  bool has_values() const;
  /// The value that every element is known to have.
  std::optional<Scalar> uniform_value() const;
};

}  // namespace hone
