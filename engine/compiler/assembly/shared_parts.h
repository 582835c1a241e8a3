// The parts of an executable that its programs share: blocks, kernels and faults.
#pragma once

#include "engine/compiler/assembly/constants.h"
#include "engine/compiler/codegen/generic_kernels.h"
#include "engine/compiler/compiler.h"

namespace hone::engine {

class SharedParts {
 public:
  using Region = v1::Executable::Region;
  using Constants = std::map<Buffer, Region>;

  /// Storages up to the kind `last_constant` are streamed, and the steps compute the others.
  SharedParts(const ConstantIds& constant_ids, const GenericKernels& generic_kernels,
              const Device& target_device, StorageKind last_constant);

  const ConstantIds& ids;
  const GenericKernels& generic;
  const Device& device;

  v1::Executable& description() { return description_; }
  v1::Executable::Program& add_program() { return *description_.add_programs(); }
  /// The start of the block with this name, which grows to the most that is asked of it.
  Region working(const std::string& name, int64_t bytes);
  Region fault(const std::string& message);
  Region constant(const Plan& plan, StorageId id);

  /// An index into the executable's layers.
  int layer(const Workload& workload, const KernelSource& kernels);
  /// The same for layers that have one binary.
  int code_of(int layer) const { return layer - description_.layers(layer).code_distance(); }
  /// With the packed buffer, if the layer has one.
  Constants constants_of(const Plan& plan, const LayerCall& call, int layer);
  /// The same for layers that pack the same constants into the same bytes.
  std::string packed_layout(int layer) const;

  /// Call once, last.
  Assembly finish() { return {std::move(description_), std::move(sources_)}; }

 private:
  using Block = v1::Executable::Block;
  Region block(const std::string& name, int64_t bytes, Block::Kind kind);

  StorageKind last_constant_;
  v1::Executable description_;
  std::vector<ConstantSource> sources_;
  std::unordered_map<std::string, int> blocks_, faults_, layers_, codes_, calls_;
};

}  // namespace hone::engine
