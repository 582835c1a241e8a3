#include "kernel_file/toml_table.h"

#include <algorithm>
#include <sstream>

#include "common/suggestion.h"
#include "common/text.h"

namespace hone::authored {

TomlTable::TomlTable(const Definition& definition, const toml::node& node, std::string what)
    : definition_(definition), table_(node.as_table()), what_(std::move(what)) {
  if (table_ == nullptr) refuse_type(node, "a table for " + what_);
}

void TomlTable::allow_only(const std::vector<std::string>& keys,
                           std::span<const std::string> outer) const {
  for (const auto& [key, node] : entries()) {
    if (std::ranges::count(keys, key.text()) != 0) continue;
    if (std::ranges::count(outer, key.text()) != 0) {
      refuse_at(definition_, key,
                "`{}` is read as part of {} here; move it above the first [table]", key.text(),
                what_);
    }
    refuse_at(definition_, key, "unknown key \"{}\"{}; {} takes {}", clean_text(key.text(), 60),
              did_you_mean(key.text(), keys), what_, fmt::join(keys, ", "));
  }
}

const toml::node& TomlTable::require(std::string_view key) const {
  if (find(key) == nullptr) refuse_at(definition_, at(*table_), "{} needs `{}`", what_, key);
  return *find(key);
}

std::vector<std::pair<Text, const toml::node*>> TomlTable::entries() const {
  std::vector<std::pair<Text, const toml::node*>> all;
  for (const auto& [key, node] : *table_) all.emplace_back(at(node, std::string(key.str())), &node);
  std::ranges::sort(all, {}, [](const auto& entry) {
    const toml::source_position start = entry.second->source().begin;
    return std::pair(start.line, start.column);
  });
  return all;
}

Text TomlTable::string(const toml::node& node) const {
  if (!node.is_string()) refuse_type(node, "text in quotes");
  return at(node, node.as_string()->get());
}

Text TomlTable::expression(const toml::node& node) const {
  if (node.is_integer()) return at(node, std::to_string(integer(node)));
  if (node.is_floating_point()) return at(node, fmt::format("{}", number(node)));
  if (!node.is_string()) refuse_type(node, "a number, or an expression in quotes");
  return string(node);
}

int64_t TomlTable::integer(const toml::node& node) const {
  if (node.is_boolean()) return boolean(node) ? 1 : 0;
  // This takes a float that is whole, such as 1e6.
  const std::optional<int64_t> value = node.value<int64_t>();
  if (!value) refuse_type(node, "a whole number");
  return *value;
}

double TomlTable::number(const toml::node& node) const {
  if (node.is_integer()) return static_cast<double>(integer(node));
  if (!node.is_floating_point()) refuse_type(node, "a number");
  return node.as_floating_point()->get();
}

bool TomlTable::boolean(const toml::node& node) const {
  if (!node.is_boolean()) refuse_type(node, "true or false");
  return node.as_boolean()->get();
}

std::vector<const toml::node*> TomlTable::items(const toml::node* node) {
  if (node == nullptr) return {};
  if (!node->is_array()) return {node};
  std::vector<const toml::node*> all;
  for (const toml::node& item : *node->as_array()) all.push_back(&item);
  return all;
}

Text TomlTable::at(const toml::node& node, std::string text) {
  Text placed;
  placed.set_text(std::move(text));
  placed.set_line(static_cast<int>(node.source().begin.line));
  return placed;
}

void TomlTable::refuse_type(const toml::node& node, std::string_view wanted) const {
  std::ostringstream given;
  node.visit([&](const auto& value) { given << value; });
  refuse_at(definition_, at(node), "this needs {}, not {}", wanted,
            node.is_table()   ? "a table"
            : node.is_array() ? "a list"
                              : clean_text(given.str(), 60));
}

}  // namespace hone::authored
