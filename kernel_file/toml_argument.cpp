#include "kernel_file/toml_argument.h"

#include <algorithm>
#include <cmath>

#include "common/suggestion.h"
#include "common/text.h"
#include "kernel_file/array_files.h"

namespace hone::authored {
namespace {

using TomlArgument = Definition::Argument;

TomlArgument::Role read_role(const Definition& definition, const Text& given) {
  static const std::vector<std::string> names{"input", "output", "inout", "scalar"};
  std::string name = lower_case(trim(given.text()));
  std::erase_if(name, [](char letter) { return letter == '-' || letter == '_'; });
  const auto found = std::ranges::find(names, name == "both" ? "inout" : name);
  if (found == names.end()) {
    refuse_at(definition, given, "unknown role \"{}\"{}; use one of {}",
              clean_text(given.text(), 60), did_you_mean(given.text(), names),
              fmt::join(names, ", "));
  }
  return static_cast<TomlArgument::Role>(found - names.begin());
}

Definition::Tolerance read_tolerance(const Definition& definition, const TomlTable& around,
                                     const toml::node& node) {
  const auto checked = [&](const toml::node& given) {
    const double bound = around.number(given);
    if (!std::isfinite(bound) || bound < 0)
      refuse_at(definition, TomlTable::at(given), "a tolerance cannot be {}", bound);
    return bound;
  };
  Definition::Tolerance tolerance;
  if (!node.is_table()) {
    tolerance.set_relative(checked(node));
    return tolerance;
  }
  const TomlTable table(definition, node, "a tolerance");
  table.allow_only({"absolute", "relative"});
  const auto bound = [&](const char* key) {
    return table.find(key) == nullptr ? 0 : checked(*table.find(key));
  };
  tolerance.set_absolute(bound("absolute"));
  tolerance.set_relative(bound("relative"));
  return tolerance;
}

void read_range(const Definition& definition, const TomlTable& table, const toml::node& node,
                TomlArgument& argument) {
  const std::vector<const toml::node*> ends = TomlTable::items(&node);
  if (ends.size() != 2) refuse_at(definition, TomlTable::at(node), "a range is [LEAST, GREATEST]");
  if (table.find("values") != nullptr)
    refuse_at(definition, TomlTable::at(node), "give `range` or `values`, not both");
  for (const toml::node* end : ends) *argument.add_range() = table.expression(*end);
}

std::vector<std::string> keys_of_role(TomlArgument::Role role) {
  std::vector<std::string> keys{"name", "type", "role",
                                role == TomlArgument::ROLE_SCALAR ? "value" : "shape"};
  if (role == TomlArgument::ROLE_SCALAR) return keys;
  if (role != TomlArgument::ROLE_OUTPUT) keys.insert(keys.end(), {"range", "values"});
  if (role != TomlArgument::ROLE_INPUT) keys.insert(keys.end(), {"expected", "tolerance"});
  if (role == TomlArgument::ROLE_INPUT) keys.emplace_back("symbol");
  return keys;
}

}  // namespace

void read_toml_argument(const TomlTable& top, const toml::node& node,
                        std::span<const std::string> top_keys, const std::filesystem::path& folder,
                        Definition& definition) {
  TomlArgument& argument = *definition.add_arguments();
  if (definition.has_implements()) {
    if (!node.is_string()) {
      refuse_at(
          definition, TomlTable::at(node),
          "with `implements`, list only names: arguments = [\"input\", \"weights\", \"output\"]");
    }
    *argument.mutable_name() = top.string(node);
    return;
  }
  const TomlTable table(definition, node, "an argument");
  table.allow_only({"name", "type", "role", "shape", "value", "range", "values", "expected",
                    "tolerance", "symbol"},
                   top_keys);
  *argument.mutable_name() = table.string(table.require("name"));
  const bool is_plainly_scalar = table.find("role") == nullptr && table.find("value") != nullptr;
  const Text role =
      is_plainly_scalar ? TomlTable::at(node, "scalar") : table.string(table.require("role"));
  argument.set_role(read_role(definition, role));
  TomlTable(definition, node, "an argument of role " + role.text())
      .allow_only(keys_of_role(argument.role()));

  ElementType type{};
  const Text type_name = table.string(table.require("type"));
  table.blame(table.require("type"), [&] { type = parse_long_type_name(type_name.text()); });
  argument.set_type(std::string(to_text(type)));
  if (argument.role() == TomlArgument::ROLE_SCALAR) {
    *argument.mutable_value() = table.expression(table.require("value"));
    return;
  }
  for (const toml::node* axis : TomlTable::items(&table.require("shape")))
    *argument.add_shape() = table.expression(*axis);
  if (const toml::node* range = table.find("range"))
    read_range(definition, table, *range, argument);
  if (const toml::node* symbol = table.find("symbol"))
    argument.set_symbol(table.string(*symbol).text());
  const auto read_file = [&](const toml::node& name, Definition::Values& values) {
    *values.mutable_file() = table.string(name);
    try {
      read_npy_values(folder / values.file().text(), type, values);
    } catch (const Error& error) {
      refuse_at(definition, values.file(), "{}: {}", clean_text(values.file().text(), 200),
                error.what());
    }
  };
  if (const toml::node* file = table.find("values")) read_file(*file, *argument.mutable_values());
  if (const toml::node* file = table.find("expected"))
    read_file(*file, *argument.mutable_expected());
  // The file's own tolerance is for floats: a count or an index that is nearly right is wrong.
  const toml::node* tolerance = table.find("tolerance");
  if (tolerance == nullptr && is_float(type)) tolerance = top.find("tolerance");
  if (tolerance != nullptr && argument.role() != TomlArgument::ROLE_INPUT) {
    *argument.mutable_tolerance() = read_tolerance(definition, table, *tolerance);
  }
}

}  // namespace hone::authored
