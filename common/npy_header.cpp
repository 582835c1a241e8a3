#include "common/npy_header.h"

#include <cstring>

#include "common/error.h"
#include "common/text.h"

namespace hone {
namespace {

/// The text between `open` and `close` after a key of the header's dictionary.
std::string_view npy_field(std::string_view header, std::string_view key, char open, char close) {
  const size_t name = header.find(fmt::format("'{}'", key));
  const size_t start = name == std::string::npos ? name : header.find(open, name + key.size() + 2);
  const size_t end = start == std::string::npos ? start : header.find(close, start + 1);
  if (end == std::string::npos) bad_input("its header has no {}", key);
  return header.substr(start + 1, end - start - 1);
}

}  // namespace

NpyHeader parse_npy_header(std::string_view file) {
  if (file.starts_with("PK")) {
    bad_input(
        "it is a zip archive, such as an .npz file; save each input by itself, with numpy.save");
  }
  if (!file.starts_with(kNpyMagic) || file.size() < 12) bad_input("it is no .npy file");
  const size_t length_bytes = file[6] == 1 ? 2 : 4, start = 8 + length_bytes;
  size_t length = 0;
  std::memcpy(&length, &file[8], length_bytes);
  if (start + length > file.size()) bad_input("it is cut short");
  const std::string_view text = file.substr(start, length);
  NpyHeader header{.description = std::string(npy_field(text, "descr", '\'', '\'')),
                   .fortran_order = trim(npy_field(text, "fortran_order", ':', ',')) == "True",
                   .bytes = start + length};
  for (const std::string_view piece : split(npy_field(text, "shape", '(', ')'), ",")) {
    if (piece.empty()) continue;
    header.shape.push_back(parse_integer(piece).value_or(-1));
    if (header.shape.back() < 0) bad_input("its shape is damaged");
  }
  return header;
}

}  // namespace hone
