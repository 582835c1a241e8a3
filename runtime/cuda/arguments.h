// A kernel's arguments, as the driver takes them.
#pragma once

#include <vector>

#include "runtime/cuda/driver.h"
#include "workload/vendor.h"

namespace hone {

class KernelArguments {
 public:
  KernelArguments(const Kernel& kernel, const DeviceAddresses& addresses);
  KernelArguments(const KernelArguments&) = delete;

  void** pointers() { return pointers_.data(); }

 private:
  /// Room for an argument of any kind; the driver copies as much as the parameter takes.
  union Value {
    CUtensorMap map;
    uint64_t word;
  };

  std::vector<Value> values_;
  std::vector<void*> pointers_;
};

}  // namespace hone
