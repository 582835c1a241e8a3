// What a pass does, in order, and the memory that it does it in. A plan is the same for every
// device, and needs no weights.
#pragma once

#include <map>

#include "engine/compiler/ir/schedule.h"
#include "engine/compiler/ir/value.h"
#include "engine/compiler/model.h"
#include "workload/signature.h"

namespace hone::engine {

enum class StorageKind {
  kWeights,  ///< A tensor of the model's files.
  kTable,    ///< Values that the plan holds.
  kFolded,   ///< Computed once from constants.
  kInput,
  kOutput,
  kCache,    ///< Keeps its values from pass to pass.
  kScratch,  ///< Holds its values only from the step that writes it to the last that reads it.
};

struct Storage {
  StorageKind kind = StorageKind::kScratch;
  DataType type = DataType::kFloat;
  int64_t elements = 0;
  TensorId tensor = kAbsent;  ///< For kWeights.
  Array table;                ///< For kTable.

  bool is_constant() const { return kind <= StorageKind::kFolded; }
  int64_t bytes() const { return *(Dim(elements) * facts_of(type).bytes); }
};

enum class StepRole { kLayer, kOperator, kConversion };
std::string_view to_text(StepRole role);

/// A tuned kernel's call.
struct LayerCall {
  const Layer* layer = nullptr;
  std::map<Buffer, View> arguments;        ///< All that may change from pass to pass.
  View weights;                            ///< If constant: not yet folded, in the kernel's order.
  std::map<std::string, View> parameters;  ///< The other tensors that the layer's binding names.
  std::vector<LayerCall> parts;  ///< Its parts or stages, with the weights and parameters.
};

/// `term` combined over each row by Add, Mul, Max or Min.
struct Stage {
  Function combine = Function::kAdd;
  Value term;
};

/// The most storages that a generic kernel touches, as codegen/kernels/expressions.cuh has it.
inline constexpr size_t kGenericSlots = 11;

/// A generic kernel's work: it takes the stages' statistics, and stores `result` in `target`.
struct Assignment {
  Value target, result;
  std::vector<Stage> stages;
  Schedule schedule;

  /// Each that it touches, from the target's.
  std::vector<StorageId> storages() const;
};

/// A generic kernel's argument: a storage, from an element that is aligned to 16 bytes.
struct Slot {
  StorageId storage = -1;
  int64_t offset = 0;
};

struct Step {
  StepRole role = StepRole::kOperator;
  std::string node;
  std::vector<StorageId> storages;      ///< All that it touches, from those that it writes.
  int results = 1;                      ///< How many those are.
  LayerCall call;                       ///< For a layer.
  std::vector<Assignment> assignments;  ///< For the others. None needs another's result.
  /// It starts only when all earlier work has ended, so later layers may read that work's results
  /// early.
  bool is_fence = false;

  /// On a GPU.
  int64_t blocks() const;
};

/// An input or output, dense and in the model's own layout and type.
struct Port {
  std::string name;
  DataType type = DataType::kFloat;
  Integers shape;
  StorageId storage = -1;
  std::string whole_name;  ///< As the file has it, if that is too long for `name`.
  TensorId tensor = kAbsent;
};

/// A decoder's keys or values, as [rows][tokens][token_elements].
struct Cache {
  std::string name;
  StorageId storage = -1;
  int64_t rows = 1, token_elements = 1;
};

/// An int64 with an output's true extent along an axis, where its port has only the bound.
struct Count {
  std::string output;
  int64_t axis = 0;
  StorageId storage = -1;
};

/// An int32 that a kernel sets when the data is at fault.
struct Fault {
  StorageId storage = -1;
  std::string message;
};

struct Plan {
  const Model* model = nullptr;  ///< Must outlive this.
  std::vector<Storage> storages;
  std::vector<Step> preparation;  ///< Run once; they fill the folded storages.
  std::vector<Step> steps;
  std::vector<Port> inputs, outputs;
  std::vector<Cache> caches;
  StorageId sizes = -1;  ///< A bucket's input of sizes, which is no port.
  std::vector<Count> counts;
  std::vector<Fault> faults;
  int64_t most_elements = 0;  ///< Of any storage, any axis or any kernel's work.

  /// Each once.
  std::vector<Workload> workloads() const;
  /// What a step that is no layer reads and writes, at most.
  int64_t moved_bytes(const Step& step) const;
  /// One for each of its storages. They start where it reads, so that steps which take different
  /// slices of a tensor can share a kernel.
  std::vector<Slot> slots_of(const Assignment& assignment) const;
};

DataType data_type(ElementType type);

}  // namespace hone::engine
