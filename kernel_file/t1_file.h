// T1, the JSON form of a tuning problem that Kernel Tuner reads.
#pragma once

#include <filesystem>

#include "authored/definition.h"

namespace hone::authored {

/// As read_toml_file.
void read_t1_file(std::string_view text, const std::filesystem::path& folder,
                  Definition& definition);

}  // namespace hone::authored
