// Reads kernel.toml, or a T1 problem of Kernel Tuner, with every file that it names. All that is
// read from a disk is read here, on the author's machine.
#pragma once

#include <filesystem>

#include "authored/kernel.h"

namespace hone::authored {

struct KernelFileOptions {
  std::vector<std::string> sizes;   ///< Each "NAME=VALUE".
  std::filesystem::path reference;  ///< In place of the file's own, if it has one.
};

/// By its name or, for T1, by its content.
bool is_kernel_file(const std::filesystem::path& path);

/// Throws kBadInput with the file and the line.
SharedKernel read_kernel_file(const std::filesystem::path& path, const KernelFileOptions& options,
                              const Operators& operators);

}  // namespace hone::authored
