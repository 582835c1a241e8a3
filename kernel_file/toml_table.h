// A TOML table whose every complaint names its line.
#pragma once

#include <toml++/toml.h>

#include "authored/definition.h"

namespace hone::authored {

class TomlTable {
 public:
  /// Throws kBadInput if the node is no table. `what` is for messages, such as "an argument".
  TomlTable(const Definition& definition, const toml::node& node, std::string what);

  /// Throws for any other key. One of `outer` is told to move above the tables.
  void allow_only(const std::vector<std::string>& keys,
                  std::span<const std::string> outer = {}) const;
  /// Null if it is absent.
  const toml::node* find(std::string_view key) const { return table_->get(key); }
  const toml::node& require(std::string_view key) const;
  /// In the file's order.
  std::vector<std::pair<Text, const toml::node*>> entries() const;

  Text string(const toml::node& node) const;
  /// A string, or a number.
  Text expression(const toml::node& node) const;
  int64_t integer(const toml::node& node) const;
  double number(const toml::node& node) const;
  bool boolean(const toml::node& node) const;

  /// A list's items, or a lone value as one; none for null.
  static std::vector<const toml::node*> items(const toml::node* node);
  static Text at(const toml::node& node, std::string text = {});

  /// Runs `work`, and puts the node's line ahead of any error.
  template <class Work>
  void blame(const toml::node& node, Work work) const {
    try {
      work();
    } catch (const Error& error) {
      refuse_at(definition_, at(node), "{}", error.what());
    }
  }

 private:
  [[noreturn]] void refuse_type(const toml::node& node, std::string_view wanted) const;

  const Definition& definition_;
  const toml::table* table_;
  std::string what_;
};

}  // namespace hone::authored
