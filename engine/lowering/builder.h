// Makes values from values, and adds a step to the plan only when one has to be in memory. A
// request that is impossible throws kBadInput, so no kernel reads outside its operands.
#pragma once

#include "engine/lowering/schedule.h"
#include "engine/lowering/value.h"
#include "engine/plan.h"

namespace hone::engine {

/// `term` combined over each row by Add, Mul, Max or Min.
struct Stage {
  std::string_view combine;
  Value term;
};

struct Sliding {
  int64_t outputs = 1, taps = 1, stride = 1, dilation = 1, pad = 0;
};

class Builder {
 public:
  explicit Builder(Plan& target) : plan(target) {}

  Plan& plan;
  std::string node;  ///< Names the steps that are added.

  // Memory. builder.cpp has these, and the rearrangements.
  Value allocate(StorageKind kind, DataType type, const Integers& shape);
  Value table(Array array);
  bool is_constant(const Value& value) const;

  // These are free for a value in memory.
  Value broadcast_to(const Value& value, const Integers& shape);
  Value transposed(const Value& value, const Integers& axes);
  Value sliced(const Value& value, size_t axis, int64_t first, int64_t count, int64_t step = 1);
  /// Copies the elements if no view can show them so.
  Value reshaped(const Value& value, const Integers& shape);
  /// A list, or a single value, shaped to broadcast along one of `rank` axes.
  Value along(const Value& list, size_t axis, size_t rank);

  // Expressions, in expressions.cpp.
  /// A function of kernels/functions.cuh, with broadcasting. The type is the first operand's.
  Value apply(std::string_view function, std::vector<Value> operands);
  Value apply(std::string_view function, std::vector<Value> operands, DataType type);
  Value join(Value first, Value second, size_t axis);
  /// `filler` is a single value.
  Value padded(Value source, size_t axis, int64_t before, int64_t after, const Value& filler);
  /// Along one axis, element i is element positions[i] of `source`, which must exist.
  Value picked(Value source, size_t axis, const Values& positions);
  /// As GatherElements. A position that is out of range is one of the plan's faults.
  Value checked_lookup(Value source, size_t axis, const Value& positions);
  /// Add or Max over a window along one axis.
  Value slide(std::string_view combine, Value source, size_t axis, const Sliding& window);

  // Steps, in steps.cpp.
  /// In memory, in whichever layout suits it.
  Value stored(const Value& value);
  /// In memory with no gaps, aligned, and with its last axis innermost.
  Value dense(const Value& value, DataType type);
  /// Fit to be evaluated several times for each result.
  Value cheap(const Value& value);
  /// A new storage in any case.
  Value copy(const Value& value, DataType type, const Integers& order);
  /// Stores it in the memory of `target`, unless it is there already. Gives `target`.
  Value put(const Value& value, const Value& target);
  /// The outcome of a stage, for later stages and the result.
  static Value statistic(int stage, const Integers& shape);
  /// `result` has the terms' shape, or 1 on the reduced axes. Its operands must be `cheap`.
  Value over_rows(const std::vector<bool>& reduced, const std::vector<Stage>& stages,
                  const Value& result);

 private:
  Value rearranged(const Value& value, const Integers& shape,
                   const std::function<void(View&)>& change);
  void limit_size(std::vector<Value>& operands);
  Integers natural_order(const Value& value) const;
  Value target_for(const Value& value, bool once, DataType type, const Integers& order);
  void add_kernel(const Schedule& schedule, const Value& target, const Value& result,
                  const std::vector<Stage>& stages);

  std::map<std::string, Value> dense_copies_;
};

}  // namespace hone::engine
