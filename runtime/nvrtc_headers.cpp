#include "runtime/nvrtc_headers.h"

#include <filesystem>

namespace hone {
namespace {

constexpr const char* kIntegersHeader = R"(#pragma once
namespace std {
typedef signed char int8_t; typedef unsigned char uint8_t;
typedef short int16_t; typedef unsigned short uint16_t;
typedef int int32_t; typedef unsigned uint32_t;
typedef long long int64_t; typedef unsigned long long uint64_t;
typedef long long intptr_t; typedef unsigned long long uintptr_t;
using ::size_t;
}
using std::int8_t; using std::uint8_t; using std::int16_t; using std::uint16_t;
using std::int32_t; using std::uint32_t; using std::int64_t; using std::uint64_t;
using std::intptr_t; using std::uintptr_t;
)";

constexpr const char* kLimitsHeader = R"(#ifndef INFINITY
#define INFINITY __int_as_float(0x7f800000)
#define NAN __int_as_float(0x7fffffff)
#endif
#ifndef M_PI
#define M_PI 3.14159265358979323846
#endif
#ifndef FLT_MAX
#define FLT_MAX 3.40282347e+38F
#define FLT_MIN 1.17549435e-38F
#define FLT_EPSILON 1.19209290e-7F
#define DBL_MAX 1.7976931348623157e+308
#define DBL_MIN 2.2250738585072014e-308
#define DBL_EPSILON 2.2204460492503131e-16
#endif
#ifndef INT_MAX
#define INT_MAX 2147483647
#define INT_MIN (-INT_MAX - 1)
#define UINT_MAX 4294967295U
#endif
)";

}  // namespace

const MemoryHeaders& c_library_headers() {
  static const MemoryHeaders headers = [] {
    MemoryHeaders made;
    const auto add = [&](const char* text, std::initializer_list<const char*> names) {
      made.names.insert(made.names.end(), names);
      made.texts.resize(made.names.size(), text);
    };
    add("#include <stdint.h>\n", {"cstdint"});
    add(kIntegersHeader, {"stdint.h"});
    add(kLimitsHeader, {"math.h", "cmath", "float.h", "cfloat", "limits.h", "climits"});
    // A kernel has what it can use of these from NVRTC itself.
    add("\n", {"stdio.h", "cstdio", "stdlib.h", "cstdlib", "stddef.h", "cstddef", "assert.h",
               "cassert", "cuda.h", "cuda_runtime.h"});
    return made;
  }();
  return headers;
}

std::vector<std::string> toolkit_include_flags(const std::string& nvrtc_path) {
  std::error_code ignored;
  const std::filesystem::path root =
      std::filesystem::canonical(nvrtc_path, ignored).parent_path().parent_path();
  std::vector<std::string> flags;
  // The toolkit, its C++ library, and the wheels of CUDA 12.
  for (const char* folder : {"include", "include/cccl", "../cuda_runtime/include"}) {
    if (root.is_absolute() && is_directory(root / folder, ignored))
      flags.push_back("-I" + (root / folder).string());
  }
  return flags;
}

}  // namespace hone
