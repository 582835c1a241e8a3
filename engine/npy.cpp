#include "engine/npy.h"

#include <fmt/format.h>

#include <algorithm>

#include "common/arithmetic.h"
#include "common/error.h"
#include "common/npy_header.h"
#include "common/output_file.h"
#include "common/text.h"
#include "engine/compiler/ir/view.h"
#include "graph/limits.h"
#include "graph/sources/file.h"

namespace hone::engine {
namespace {

constexpr size_t kMostNpyBytes = size_t{16} << 30;
constexpr OutputKind kNpyFile{"a .npy file",
                              [](std::string_view start) { return start.starts_with(kNpyMagic); }};

struct NpyType {
  DataType type;
  int bytes;
};

/// NumPy's default, float64, is read too: only the model can tell what it should have been.
NpyType npy_type(std::string_view description) {
  if (description == "<f8") return {DataType::kDouble, 8};
  if (description == "<u8") return {DataType::kUint64, 8};
  for (const TypeFacts& facts : known_types()) {
    const std::string wanted = fmt::format("{}{}", facts.bytes == 1 ? '|' : '<', facts.npy);
    if (!facts.npy.empty() && description == wanted) return {facts.type, facts.bytes};
  }
  bad_input("its type is \"{}\"; save it in the input's type, with array.astype",
            clean_text(description, 40));
}

Array from_fortran_order(const Array& array) {
  const Integers reversed(array.shape.rbegin(), array.shape.rend());
  Integers strides = dense_strides(reversed);
  std::ranges::reverse(strides);
  return copy_of(array, {.shape = array.shape, .strides = strides});
}

Array parse_npy(std::string bytes) {
  const NpyHeader header = parse_npy_header(bytes);
  const auto [type, element_bytes] = npy_type(header.description);
  if (header.shape.size() > kMaxRank) bad_input("its shape is damaged");
  Array array{
      .type = type, .shape = header.shape, .bytes = std::move(bytes.erase(0, header.bytes))};
  const int64_t needed = *(Dim(array.size()) * element_bytes);
  if (std::ssize(array.bytes) != needed) {
    bad_input("it has {} bytes of data, and its shape needs {}", array.bytes.size(), needed);
  }
  if (!holds(type) || !header.fortran_order) return array;
  return from_fortran_order(array);
}

}  // namespace

Array read_npy(const std::filesystem::path& path) {
  std::string bytes = SourceFile(path).read_all(kMostNpyBytes);
  try {
    return parse_npy(std::move(bytes));
  } catch (const Error& error) {
    bad_input("cannot read {}: {}", clean_text(path.string(), 400), error.what());
  }
}

void check_npy_output(const std::filesystem::path& path) { check_output(path, kNpyFile); }

void write_npy(const std::filesystem::path& path, const Array& array) {
  const TypeFacts& facts = facts_of(array.type);
  if (facts.npy.empty()) {
    Array wide = Array::zeros(DataType::kFloat, array.shape);
    for (int64_t i = 0, count = array.size(); i < count; ++i) wide.set(i, array.get(i));
    return write_npy(path, wide);
  }
  std::string header =
      fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': ({}{}), }}",
                  facts.bytes == 1 ? '|' : '<', facts.npy, fmt::join(array.shape, ", "),
                  array.shape.size() == 1 ? "," : "");
  header.resize(round_up(std::ssize(header) + 11, 64) - 11, ' ');
  header += '\n';
  const std::string start{'\1', '\0', static_cast<char>(header.size() % 256),
                          static_cast<char>(header.size() / 256)};
  write_output(path, kNpyFile, std::string(kNpyMagic) + start + header + array.bytes);
}

}  // namespace hone::engine
