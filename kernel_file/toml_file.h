#pragma once

#include <filesystem>

#include "authored/definition.h"

namespace hone::authored {

/// Fills in a definition that has its file's name, and perhaps a reference, which it keeps. The
/// files that the text names are in `folder`.
void read_toml_file(std::string_view text, const std::filesystem::path& folder,
                    Definition& definition);

}  // namespace hone::authored
