// The name=value fields of a workload's text, which each operator reads and writes for itself.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "common/enum_names.h"

namespace hone {

/// Each field is taken once. Reading one that is absent leaves the value as it is.
class FieldReader {
 public:
  /// The words must outlive the reader.
  FieldReader(std::string_view operator_name, std::span<const std::string_view> words);

  std::optional<std::string_view> take(std::string_view name);
  void require(std::string_view name, int64_t& value);
  void read(std::string_view name, int64_t& value) { read(name, std::span(&value, 1)); }
  /// A short list repeats: one pad is all four, and two are (vertical, horizontal).
  void read(std::string_view name, std::span<int64_t> values);
  template <class Enum>
  void read(std::string_view name, std::span<const std::string_view> names, Enum& value) {
    if (const auto text = take(name)) value = enum_from_name<Enum>(names, name, *text);
  }

  /// Throws kBadInput for a field that nothing took, or that is required and absent.
  void finish() const;

 private:
  struct Field {
    std::string_view name, value;
  };

  std::vector<Field>::iterator find(std::string_view name);

  std::string_view operator_name_;
  std::vector<Field> values_;
  std::vector<std::string_view> known_, missing_;
};

class FieldWriter {
 public:
  /// Appends to `text`. A key leaves out every default, so that a new field changes no key.
  FieldWriter(std::string& text, bool for_key) : text_(text), for_key_(for_key) {}

  /// The field will be written as a range, from `least` to the value that is put.
  void range_from(std::string_view name, int64_t least) { ranges_.emplace_back(name, least); }

  void put(std::string_view name, std::string_view value);
  void put(std::string_view name, int64_t value) { put(name, std::span(&value, 1)); }
  void put(std::string_view name, std::span<const int64_t> values);

  /// For a field that people expect to see even at its default.
  template <class Value>
  void put_familiar(std::string_view name, const Value& value, const Value& usual) {
    if (!for_key_ || value != usual) put(name, value);
  }

 private:
  std::string& text_;
  bool for_key_;
  std::vector<std::pair<std::string_view, int64_t>> ranges_;
};

}  // namespace hone
