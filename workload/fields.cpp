#include "workload/fields.h"

#include <algorithm>

namespace hone {

FieldReader::FieldReader(std::string_view operator_name, std::span<const std::string_view> words)
    : operator_name_(operator_name) {
  constexpr size_t kAmpleFields = 32;
  known_.reserve(kAmpleFields);
  values_.reserve(words.size());
  for (const std::string_view word : words) {
    const size_t equals = word.find('=');
    if (equals == std::string_view::npos) {
      bad_input("\"{}\" is not name=value", clean_text(word, 60));
    }
    const std::string_view name = word.substr(0, equals);
    if (find(name) != values_.end()) bad_input("{} is given twice", clean_text(name, 60));
    values_.push_back({name, word.substr(equals + 1)});
  }
}

std::vector<FieldReader::Field>::iterator FieldReader::find(std::string_view name) {
  return std::ranges::find(values_, name, &Field::name);
}

std::optional<std::string_view> FieldReader::take(std::string_view name) {
  known_.push_back(name);
  const auto field = find(name);
  if (field == values_.end()) return std::nullopt;
  const std::string_view value = field->value;
  values_.erase(field);
  return value;
}

void FieldReader::require(std::string_view name, int64_t& value) {
  if (find(name) == values_.end()) missing_.push_back(name);
  read(name, value);
}

void FieldReader::read(std::string_view name, std::span<int64_t> values) {
  const auto text = take(name);
  if (!text) return;
  if (const auto number = parse_integer(*text)) {
    std::ranges::fill(values, *number);
    return;
  }
  const auto pieces = split(*text, ",");
  if (values.size() % pieces.size() != 0) {
    bad_input("{} has {} values; it takes {}", name, pieces.size(), values.size());
  }
  for (size_t i = 0; i < values.size(); ++i) {
    const auto number = parse_integer(pieces[i % pieces.size()]);
    if (!number) bad_input("{}={} needs 64-bit whole numbers", name, clean_text(*text, 60));
    values[i] = *number;
  }
}

void FieldReader::finish() const {
  if (!values_.empty()) {
    bad_input("{} has no field \"{}\"; its fields are {}", operator_name_,
              clean_text(values_.front().name, 60), fmt::join(known_, ", "));
  }
  if (!missing_.empty()) bad_input("{} needs {}", operator_name_, fmt::join(missing_, ", "));
}

void FieldWriter::put(std::string_view name, std::string_view value) {
  text_.append(" ").append(name).append("=").append(value);
}

void FieldWriter::put(std::string_view name, std::span<const int64_t> values) {
  put(name, "");
  for (const auto& [ranged, least] : ranges_) {
    if (ranged == name) text_.append(fmt::format_int(least).c_str()).append("..");
  }
  for (const int64_t value : values) text_.append(fmt::format_int(value).c_str()).push_back(',');
  text_.pop_back();
}

}  // namespace hone
