// A recipe's binary, loaded for its device. Callers use Launcher, which checks the addresses.
#pragma once

#include <memory>

#include "workload/recipe.h"
#include "workload/vendor.h"

namespace hone {

struct KernelResources {
  int registers = 0;  ///< For a thread; 0 if unknown.
  int local_bytes = 0;
  int shared_bytes = 0;  ///< Static, for a block.
};

class LoadedProgram {
 public:
  virtual ~LoadedProgram() = default;
  /// `kernel` is one of the recipe's.
  virtual void run(const Kernel& kernel, const DeviceAddresses& addresses, void* stream) const = 0;
  virtual KernelResources resources(const Kernel& kernel) const = 0;
};

std::unique_ptr<LoadedProgram> load_cpu_program(const Recipe& recipe);
std::unique_ptr<LoadedProgram> load_cuda_program(const Recipe& recipe, bool dependent_launch);

/// Throws kBadInput if the recipe has no binary.
std::unique_ptr<LoadedProgram> load_program(const Recipe& recipe, bool dependent_launch);

}  // namespace hone
