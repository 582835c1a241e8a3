// The headers that an author's kernel may include, since NVRTC brings none of the C library's.
#pragma once

#include <string>
#include <vector>

namespace hone {

/// Parallel lists, as nvrtcCreateProgram takes them.
struct MemoryHeaders {
  std::vector<const char*> names, texts;
};
const MemoryHeaders& c_library_headers();

/// An -I flag for each folder of the toolkit's headers that lies beside this NVRTC.
std::vector<std::string> toolkit_include_flags(const std::string& nvrtc_path);

}  // namespace hone
