// The flags that go with a kernel that a user wrote.
#pragma once

#include "kernel_file/kernel_file.h"

namespace CLI {
class App;
}

namespace hone {

struct Source;

/// --kernel, --size and --reference.
class KernelOptions {
 public:
  /// The command writes into this object, which must stay where it is until parsing ends.
  void add_to(CLI::App& command);

  /// Reads the kernel file at `path`. Unless the source has workloads already, it gets the file's.
  void load_own(const std::string& path, const Operators& operators, Source& source) const;
  /// Adds the kernels of --kernel. Throws kBadInput for a flag that has nothing to apply to.
  void load_others(const Operators& operators, Source& source) const;

 private:
  std::vector<std::string> files_;
  authored::KernelFileOptions options_;
};

/// "cpu" or "cuda", for a source whose kernels can run on nothing else; otherwise empty.
std::string device_for_kernels(const Source& source);

}  // namespace hone
