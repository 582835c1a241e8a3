#pragma once

#include <filesystem>

#include "kernel_file/toml_table.h"

namespace hone::authored {

/// Adds one of the file's [[arguments]]. `top_keys` are those that `top` may have.
void read_toml_argument(const TomlTable& top, const toml::node& node,
                        std::span<const std::string> top_keys, const std::filesystem::path& folder,
                        Definition& definition);

}  // namespace hone::authored
