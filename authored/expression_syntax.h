// Expressions may be spelt as in Python or as in C. This gives them the one spelling that the
// expression library reads, and refuses what neither language has.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace hone::authored {

struct PlainExpression {
  std::string text;          ///< In which `v3` stands for the name at index 3.
  std::vector<size_t> used;  ///< Those indices, each once.
};

/// Throws kBadInput with the cause.
PlainExpression to_plain_expression(std::string_view text, std::span<const std::string> names);

bool is_identifier(std::string_view text);

}  // namespace hone::authored
