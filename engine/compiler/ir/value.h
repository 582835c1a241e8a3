// A tensor that may not have been computed yet: a tree of expressions over views of memory.
// Operators build on their operands' trees, and so fuse.
#pragma once

#include <functional>
#include <variant>

#include "engine/compiler/ir/function.h"
#include "engine/compiler/ir/view.h"

namespace hone::engine {

struct Sliding {
  int64_t outputs = 1, taps = 1, stride = 1, dilation = 1, pad = 0;
  bool operator==(const Sliding&) const = default;
};

/// The kinds of expression. kernels/expressions.cuh and loops.cuh compute them.
namespace form {

struct Constant {
  uint64_t bits = 0;  ///< Of a float32 or of an int64.
  bool operator==(const Constant&) const = default;
};
/// Each element's position along an axis.
struct Coordinate {
  size_t axis = 0;
  bool operator==(const Coordinate&) const = default;
};
/// What a stage has found of the current row.
struct Statistic {
  int stage = 0;
  bool operator==(const Statistic&) const = default;
};
/// Its result is rounded, or wrapped, to the value's type.
struct Apply {
  Function function = Function::kIdentity;
  bool operator==(const Apply&) const = default;
};
/// The first operand, and then the second.
struct Join {
  size_t axis = 0;
  bool operator==(const Join&) const = default;
};
/// The first operand from `before` on, and the second around it.
struct Padded {
  size_t axis = 0;
  int64_t before = 0;
  bool operator==(const Padded&) const = default;
};
/// The first operand, at the positions along `axis` that the second gives.
struct Lookup {
  size_t axis = 0;
  uint32_t varying_axes = 0;  ///< A bit for each axis along which the positions may change.
  bool operator==(const Lookup&) const = default;
};
/// The first operand's positions, counted from the front. One out of range sets the second.
struct Checked {
  int64_t extent = 0;
  bool operator==(const Checked&) const = default;
};
/// The first operand's taps, combined with the second.
struct Window {
  Function combine = Function::kAdd;
  size_t axis = 0;
  Sliding sliding;
  bool operator==(const Window&) const = default;
};
/// The first operand's values along `axis`, from the position that the second gives to just before
/// that of the third, combined in order with the fourth.
struct Span {
  Function combine = Function::kAdd;
  size_t axis = 0;
  uint32_t varying_axes = 0;  ///< Of the positions, as for a Lookup.
  bool operator==(const Span&) const = default;
};
/// The operand is ascending runs of `run` along `axis`. Each two become one, of their `kept` least.
struct Merged {
  size_t axis = 0;
  int64_t run = 1, kept = 2;
  bool operator==(const Merged&) const = default;
};
/// How many of the first operand's values along `axis`, which ascend, are less than the second.
struct CountBelow {
  size_t axis = 0;
  bool operator==(const CountBelow&) const = default;
};
/// For each image and class, the boxes that non-maximum suppression keeps, and then -1. The
/// operands are the boxes; their order for each class, best first; how many of those are
/// candidates; the most to keep; and the overlap that is allowed. It is only stored, by
/// StepBuilder::by_blocks.
struct Suppressed {
  bool centred = false;  ///< A box is its centre and size, and not two corners.
  bool operator==(const Suppressed&) const = default;
};

/// For a target alone: the first operand, moved along `axis` by the second, which is at most
/// `most`.
struct Shifted {
  size_t axis = 0;
  int64_t most = 0;
  bool operator==(const Shifted&) const = default;
};

}  // namespace form

using Form =
    std::variant<View, form::Constant, form::Coordinate, form::Statistic, form::Apply, form::Join,
                 form::Padded, form::Lookup, form::Checked, form::Window, form::Span, form::Merged,
                 form::CountBelow, form::Suppressed, form::Shifted>;

struct Value {
  DataType type = DataType::kFloat;  ///< As the model has it; memory may hold a narrower float.
  Integers shape;
  Form form;
  std::vector<Value> operands;
  DataType stored_as = DataType::kUnknown;  ///< If it must be stored, and not in `type`.

  /// Null unless it is in memory.
  const View* view() const { return std::get_if<View>(&form); }
  size_t rank() const { return shape.size(); }
  int64_t size() const { return element_count(shape); }
  /// Whether it depends on its coordinates only through the views in it.
  bool is_pointwise() const;
  /// Whether it is too much work to repeat for each of its uses.
  bool is_costly() const;
  bool is_leaf() const { return operands.empty() && is_pointwise(); }
  int terms() const;
  void for_each_view(const std::function<void(const View&)>& visit) const;
  /// Adds those that `storages` lacks.
  void list_storages(std::vector<StorageId>& storages) const;

  /// Whether both compute the same.
  bool operator==(const Value& other) const;
};

/// The type that kernels compute a tensor's values in: float32, int32 or int64.
DataType computed_type(DataType type);

Value number(Scalar value, DataType type = DataType::kFloat, Integers shape = {});
/// An int64.
Value whole(int64_t value);
Value coordinate(Integers shape, size_t axis);
/// What Add, Mul, Max, Min or LogAddExp gives for no values.
Value identity_of(Function combine, DataType type, Integers shape = {});

}  // namespace hone::engine
