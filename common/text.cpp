#include "common/text.h"

#include <unicode/utf8.h>

#include <algorithm>
#include <bitset>
#include <charconv>

namespace hone {
namespace {

template <class Number>
std::optional<Number> parse_whole(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  Number value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return value;
}

bool is_space(char letter) { return letter == ' ' || (letter >= '\t' && letter <= '\r'); }

/// The length of the printable character that starts `text`, or 0.
size_t printable_length(std::string_view text) {
  const auto* bytes = reinterpret_cast<const uint8_t*>(text.data());
  size_t length = 0;
  UChar32 code = 0;  // Negative for damaged bytes.
  U8_NEXT(bytes, length, text.size(), code);
  const bool printable = (code >= 0x20 && code < 0x7f) || code >= 0xa0;
  return printable || code == '\n' || code == '\t' ? length : 0;
}

}  // namespace

std::string_view trim(std::string_view text) {
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  return text;
}

std::string lower_case(std::string_view text) {
  std::string result(text);
  for (char& letter : result) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return result;
}

std::vector<std::string_view> split(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> pieces;
  if (separators.size() == 1) {  // Every program starts by splitting all templates into lines.
    for (size_t end = 0; end != std::string_view::npos; text.remove_prefix(end + 1)) {
      end = text.find(separators[0]);
      pieces.push_back(trim(text.substr(0, end)));
    }
    return pieces;
  }
  // find_first_of would make a call for each letter.
  std::bitset<256> set;
  for (const char letter : separators) set[static_cast<unsigned char>(letter)] = true;
  const auto separates = [&](char letter) -> bool {
    return set[static_cast<unsigned char>(letter)];
  };
  pieces.reserve(std::ranges::count_if(text, separates) + 1);
  while (true) {
    const auto end = std::ranges::find_if(text, separates);
    pieces.push_back(trim({text.begin(), end}));
    if (end == text.end()) return pieces;
    text = {end + 1, text.end()};
  }
}

std::optional<int64_t> parse_integer(std::string_view text) { return parse_whole<int64_t>(text); }
std::optional<double> parse_real(std::string_view text) { return parse_whole<double>(text); }

std::string clean_text(std::string_view text, size_t max_bytes) {
  const bool cut = text.size() > max_bytes;
  const size_t room = cut ? max_bytes - 3 : max_bytes;
  std::string result;
  while (!text.empty()) {
    const size_t length = printable_length(text);
    const size_t step = std::max<size_t>(length, 1);
    if (result.size() + step > room) break;
    result += length > 0 ? text.substr(0, length) : "?";
    text.remove_prefix(step);
  }
  return cut ? result + "..." : result;
}

}  // namespace hone
