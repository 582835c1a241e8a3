// Writes a plan's steps and ports into an executable, and gives each storage its block.
#pragma once

#include "engine/compiler/assembly/constants.h"
#include "engine/compiler/codegen/generic_kernels.h"
#include "engine/compiler/compiler.h"
#include "engine/compiler/passes/arena.h"

namespace hone::engine {

class Assembler {
 public:
  /// Storages up to the kind `last_constant` are streamed, and the steps compute the others.
  Assembler(const Plan& plan, const GenericKernels& generic, const Device& device,
            StorageKind last_constant);

  /// Before any step.
  void add_arena(const Arena& arena);
  void add_generic_step(const Step& step);
  void add_layer(const Step& step, const KernelSource& kernels);
  void add_input(const Port& port) { describe(port, *program_->add_inputs()); }
  void add_output(const Port& port) { describe(port, *program_->add_outputs()); }
  /// Call once, last.
  Assembly finish() { return {std::move(description_), std::move(constants_)}; }

 private:
  using Block = v1::Executable::Block;
  using Region = v1::Executable::Region;
  using Constants = std::map<Buffer, Region>;

  const Constants& constants_of(const LayerCall& call, const v1::Recipe& recipe);
  Region add_block(int64_t bytes, Block::Kind kind = Block::KIND_WORKING);
  Region region_of(StorageId id);
  Region region_of(const View& view, int64_t bytes);
  Region shared_workspace(int64_t bytes);
  int layer_index(const Workload& workload, const KernelSource& kernels);
  void describe(const Port& port, v1::Executable::Port& described);

  const Plan& plan_;
  const GenericKernels& generic_;
  StorageKind last_constant_;
  v1::Executable description_;
  v1::Executable::Program* program_ = description_.add_programs();
  std::vector<ConstantSource> constants_;
  std::map<StorageId, Region> regions_;
  std::map<std::string, int> layers_;  ///< By workload.
  /// By the storage of their weights.
  std::map<StorageId, std::vector<std::pair<const LayerCall*, Constants>>> layer_constants_;
  std::optional<Region> workspace_;
};

}  // namespace hone::engine
