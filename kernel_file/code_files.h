// An author's source files, as one text that needs no disk.
#pragma once

#include <filesystem>
#include <span>
#include <string>

namespace hone::authored {

/// As UTF-8, with every line ending in "\n". Throws kBadInput.
std::string read_text_file(const std::filesystem::path& path, size_t most_bytes);

/// The file `name` of `folder`, with each header that lies beside its includer or in one of
/// `includes` put in its place. Directives keep the files' names and lines.
std::string read_code(const std::filesystem::path& folder, const std::filesystem::path& name,
                      std::span<const std::filesystem::path> includes);

/// With `extern "C"` ahead of the kernel of that name, so that it is found by it.
std::string with_c_linkage(std::string source, const std::string& entry);

}  // namespace hone::authored
