// The values of an executable's constant blocks, made one at a time so that no model is whole in
// the host's memory.
#pragma once

#include <variant>

#include "engine/compiler/assembly/constant_ids.h"
#include "engine/compiler/weights/weights.h"
#include "engine/executor/executable.h"

namespace hone::engine {

/// A storage fills one block, and a layer one for each of its constant arguments.
struct ConstantSource {
  const Plan* plan = nullptr;
  std::variant<StorageId, const LayerCall*> what;
};

/// An executable whose constants have not been read.
struct Assembly {
  v1::Executable description;
  std::vector<ConstantSource> constants;
};

class ConstantValues {
 public:
  /// All must outlive this. `preparation` has an output for each folded storage, named by its id.
  /// It is run, on `gpu` unless it is for the CPU, when the first of those is needed. Those then
  /// wait in the host's memory, so that the device never holds them twice.
  ConstantValues(const ConstantIds& ids, Weights& weights, const Assembly& preparation, int gpu)
      : ids_(ids), weights_(weights), preparation_(preparation), gpu_(gpu) {}

  void stream(const std::vector<ConstantSource>& sources, const ConstantSink& sink);

 private:
  const Array& read(const Plan& plan, StorageId id);
  void prepare();

  const ConstantIds& ids_;
  Weights& weights_;
  const Assembly& preparation_;
  int gpu_;
  std::map<int, Array> held_;  ///< Until the last source that reads each.
};

}  // namespace hone::engine
