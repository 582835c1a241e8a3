#include "kernel_file/array_files.h"

#include <cstring>

#include "authored/limits.h"
#include "common/half.h"
#include "common/npy_header.h"
#include "common/text.h"
#include "graph/sources/file.h"

namespace hone::authored {
namespace {

/// From elements whose first axis changes fastest.
std::string in_row_major_order(std::string_view data, const std::vector<int64_t>& shape,
                               size_t bytes) {
  const std::vector<int64_t> strides = Parameter::contiguous_strides(shape);
  std::string ordered(data.size(), '\0');
  for (size_t from = 0; from < data.size() / bytes; ++from) {
    size_t to = 0, rest = from;
    for (size_t axis = 0; axis < shape.size(); rest /= shape[axis++])
      to += rest % shape[axis] * strides[axis];
    std::memcpy(&ordered[to * bytes], &data[from * bytes], bytes);
  }
  return ordered;
}

std::string narrowed_to_bf16(std::string_view floats) {
  std::string narrow(floats.size() / 2, '\0');
  for (size_t i = 0; i < floats.size() / 4; ++i) {
    float value = 0;
    std::memcpy(&value, &floats[4 * i], sizeof value);
    const uint16_t bits = to_bf16(value);
    std::memcpy(&narrow[2 * i], &bits, sizeof bits);
  }
  return narrow;
}

}  // namespace

void read_npy_values(const std::filesystem::path& path, ElementType type,
                     Definition::Values& values) {
  const std::string file = SourceFile(path).read_all(kMaxDataBytes);
  const NpyHeader header = parse_npy_header(file);
  const ElementType stored = type == ElementType::kBf16 ? ElementType::kF32 : type;
  const int bytes = element_bytes(stored);
  if (header.description !=
      fmt::format("{}{}{}", bytes == 1 ? '|' : '<', to_text(stored)[0], bytes)) {
    bad_input("its type is \"{}\"; save array.astype(\"{}\")", clean_text(header.description, 40),
              long_type_name(stored));
  }
  std::string data = file.substr(header.bytes);
  double needed = bytes;
  for (const int64_t extent : header.shape) needed *= static_cast<double>(extent);
  if (needed != static_cast<double>(data.size()) || data.empty()) {
    bad_input("it has {} bytes of data, and its shape needs {}", data.size(), needed);
  }
  if (header.fortran_order) data = in_row_major_order(data, header.shape, bytes);
  values.set_data(type == stored ? std::move(data) : narrowed_to_bf16(data));
  values.mutable_shape()->Assign(header.shape.begin(), header.shape.end());
}

}  // namespace hone::authored
