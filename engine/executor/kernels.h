// An executable's code, loaded on its device. Every call, and destruction, is for within
// Processor::enter. Several threads may launch at once.
#pragma once

#include "engine/executor/blocks.h"
#include "runtime/launcher.h"

namespace hone::engine {

class Kernels {
 public:
  using Step = v1::Executable::Step;

  /// It keeps no part of the description, whose steps its calls take.
  Kernels(const v1::Executable& description, Processor& processor, bool dependent_launch,
          OpenVendor open_vendor);

  /// Fills each packed block, once.
  void pack(const v1::Executable& description, const Blocks& blocks, void* stream) const;
  /// A library loads its kernels at their first launch, which must not be within a capture. This
  /// makes that launch, on a context's blocks.
  void rehearse(const v1::Executable& description, const Blocks& blocks, void* stream) const;
  void launch(const Step& step, const Blocks& blocks, void* stream) const;

  /// Null if the step has several kernels, or a library's call.
  const Kernel* only_kernel(const Step& step) const;
  int alignment_bytes(const Step& step) const;
  static DeviceAddresses addresses(const Step& step, const Blocks& blocks);

 private:
  struct Layer {
    Launcher launcher;
    bool is_vendor = false;
    std::optional<Kernel> only_kernel;
    int alignment_bytes = 1;
  };

  struct Generic {
    Kernel kernel;
    std::shared_ptr<const LoadedProgram> program;
  };

  std::vector<Generic> generic_;
  std::vector<Layer> layers_;
};

}  // namespace hone::engine
