// Gives values memory, and adds the steps that compute them to a plan.
#pragma once

#include "engine/compiler/ir/plan.h"

namespace hone::engine {

class StepBuilder {
 public:
  explicit StepBuilder(Plan& target) : plan(target) {}

  Plan& plan;
  std::string node;  ///< Names the steps that are added.

  Value allocate(StorageKind kind, DataType type, const Integers& shape);
  Value table(Array array);
  bool is_constant(const Value& value) const;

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
  /// Stores it in the corner of `whole`, moved along an axis by the scalar `distance`.
  void put_shifted(Value value, const Value& whole, size_t axis, const Value& distance);
  /// `result` has the terms' shape, or 1 on the reduced axes. Its operands must be `cheap`.
  Value over_rows(const std::vector<bool>& reduced, const std::vector<Stage>& stages,
                  const Value& result);
  /// Stores, densely, a value whose form has a kernel of its own.
  Value by_blocks(const Value& value, int64_t blocks, int64_t threads);

 private:
  Integers natural_order(const Value& value) const;
  Value target_for(const Value& value, bool once, DataType type, const Integers& order);
  void add_step(Assignment assignment);

  /// Values and their dense copies, by the storages that the values read.
  std::map<std::vector<StorageId>, std::vector<std::pair<Value, Value>>> dense_copies_;
};

}  // namespace hone::engine
