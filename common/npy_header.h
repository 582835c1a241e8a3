// What a NumPy .npy file says of the elements that follow.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace hone {

inline constexpr std::string_view kNpyMagic = "\x93NUMPY";

struct NpyHeader {
  std::string description;  ///< Of the type, such as "<f4".
  std::vector<int64_t> shape;
  bool fortran_order = false;
  size_t bytes = 0;  ///< Where the elements start.
};

/// Throws kBadInput with the cause.
NpyHeader parse_npy_header(std::string_view file);

}  // namespace hone
