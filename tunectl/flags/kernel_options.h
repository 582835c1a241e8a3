// The flags that go with a kernel that a user wrote.
#pragma once

#include "kernel_file/kernel_file.h"
#include "tunectl/flags/source_options.h"

namespace hone {

/// --kernel, --size and --reference, and a kernel file as the SOURCE.
class KernelOptions {
 public:
  /// For a command whose positional argument may be a kernel file. It writes into this object,
  /// which must stay where it is until parsing ends.
  void add_to(CLI::App& command);

  /// As SourceOptions::load. A kernel file stands for its workloads.
  Source load(const SourceOptions& given, const Operators& operators);
  /// Those that `load` has read.
  const std::vector<authored::SharedKernel>& kernels() const { return kernels_; }

 private:
  Source load_kernel_file(const SourceOptions& given, const Operators& operators);

  std::vector<std::string> files_;
  authored::KernelFileOptions options_;
  std::vector<authored::SharedKernel> kernels_;
};

}  // namespace hone
