#include "authored/expression_syntax.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <map>

#include "authored/limits.h"
#include "common/error.h"
#include "common/suggestion.h"
#include "common/text.h"

namespace hone::authored {
namespace {

constexpr std::array<std::string_view, 7> kFunctionNames{"ceil", "floor", "min", "max",
                                                         "abs",  "log2",  "sqrt"};
constexpr std::array<std::string_view, 6> kComparisons{"<=", ">=", "==", "!=", "<", ">"};

bool is_word_letter(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_';
}

size_t token_length(std::string_view rest) {
  const bool is_number = std::isdigit(static_cast<unsigned char>(rest[0])) != 0 || rest[0] == '.';
  size_t length = 0;
  for (; length < rest.size(); ++length) {
    const char letter = rest[length];
    const bool is_exponent_sign = (letter == '-' || letter == '+') && length > 0 &&
                                  (rest[length - 1] == 'e' || rest[length - 1] == 'E');
    if (!is_word_letter(letter) && !(is_number && (letter == '.' || is_exponent_sign))) break;
  }
  if (length > 0) return length;
  for (const std::string_view pair : {"<=", ">=", "==", "!=", "&&", "||", "//", "**", "<<", ">>"}) {
    if (rest.starts_with(pair)) return 2;
  }
  if (rest[0] == '=') bad_input("\"=\" is no operator; compare with ==, <= or >=");
  if (rest[0] == '^') bad_input("\"^\" is no operator; a power is **");
  if (std::string_view("+-*/%<>!(),?:").find(rest[0]) != std::string_view::npos) return 1;
  bad_input("it cannot be read from \"{}\" on", clean_text(rest, 20));
}

class Respelling {
 public:
  Respelling(std::string_view text, std::span<const std::string> names) : names_(names) {
    while (!(text = trim(text)).empty()) {
      tokens_.push_back(text.substr(0, token_length(text)));
      text.remove_prefix(tokens_.back().size());
    }
  }

  PlainExpression run() {
    if (tokens_.empty()) bad_input("it is empty");
    result_.text = group(0);
    if (next_ < tokens_.size()) bad_input("a \")\" has no \"(\"");
    return std::move(result_);
  }

 private:
  std::string_view peek() const {
    static const std::map<std::string_view, std::string_view> kSynonyms{
        {"and", "&&"}, {"or", "||"}, {"True", "1"}, {"true", "1"}, {"False", "0"}, {"false", "0"}};
    if (next_ == tokens_.size()) return ")";
    const auto synonym = kSynonyms.find(tokens_[next_]);
    return synonym == kSynonyms.end() ? tokens_[next_] : synonym->second;
  }
  bool is_at_joint() const {
    constexpr std::array<std::string_view, 6> kJoints{"&&", "||", ",", "?", ":", ")"};
    return std::ranges::count(kJoints, peek()) != 0;
  }

  /// Up to the closing bracket, which is left.
  std::string group(int depth) {
    if (depth > kMaxExpressionDepth) {
      bad_input("it is nested past the limit of {} levels", kMaxExpressionDepth);
    }
    std::string text = comparison(depth);
    while (peek() != ")") {
      text += fmt::format(" {} ", peek());
      ++next_;
      text += comparison(depth);
    }
    return text;
  }

  /// `not` takes a whole comparison, and `a < b < c` is `a < b and b < c`.
  std::string comparison(int depth) {
    bool negated = false;
    for (; peek() == "not"; ++next_) negated = !negated;
    std::string left = operand(depth);
    std::vector<std::string> links;
    while (!is_at_joint()) {
      const std::string_view sign = tokens_[next_++];
      std::string right = operand(depth);
      links.push_back(fmt::format("{} {} {}", left, sign, right));
      left = std::move(right);
    }
    const std::string text = links.empty() ? left : fmt::format("{}", fmt::join(links, " && "));
    if (text.size() > 16 * kMaxExpressionLength) bad_input("it chains too many comparisons");
    return fmt::format(negated ? fmt::runtime("( ! ( {} ) )") : fmt::runtime("( {} )"), text);
  }

  std::string operand(int depth) {
    std::string text;
    while (!is_at_joint() && std::ranges::count(kComparisons, peek()) == 0) {
      const std::string_view token = peek();
      ++next_;
      if (token != "(") {
        text += word(token);
        continue;
      }
      text += "( " + group(depth + 1) + " ) ";
      if (next_++ == tokens_.size()) bad_input("a \"(\" has no \")\"");
    }
    if (text.empty()) bad_input("a value is missing");
    return text;
  }

  std::string word(std::string_view token) {
    if (!is_identifier(token)) {
      const bool is_number = is_word_letter(token[0]) || token[0] == '.';
      if (is_number && !parse_real(token)) bad_input("{} is no number", clean_text(token, 40));
      return std::string(token) + " ";
    }
    if (peek() == "(") {
      if (std::ranges::count(kFunctionNames, token) != 0) return std::string(token);
      bad_input("there is no function \"{}\"; there are {}", clean_text(token, 60),
                fmt::join(kFunctionNames, ", "));
    }
    if (token == "if") bad_input("write a choice as CONDITION ? A : B");
    const auto index = static_cast<size_t>(std::ranges::find(names_, token) - names_.begin());
    if (index == names_.size()) {
      bad_input("unknown name \"{}\"{}; here it may use {}", clean_text(token, 60),
                did_you_mean(token, names_),
                names_.empty() ? "only numbers" : fmt::format("{}", fmt::join(names_, ", ")));
    }
    if (std::ranges::count(result_.used, index) == 0) result_.used.push_back(index);
    return fmt::format("v{} ", index);
  }

  std::span<const std::string> names_;
  std::vector<std::string_view> tokens_;
  size_t next_ = 0;
  PlainExpression result_;
};

}  // namespace

PlainExpression to_plain_expression(std::string_view text, std::span<const std::string> names) {
  if (text.size() > kMaxExpressionLength) {
    bad_input("it is past the limit of {} characters", kMaxExpressionLength);
  }
  return Respelling(text, names).run();
}

bool is_identifier(std::string_view text) {
  return !text.empty() && std::isdigit(static_cast<unsigned char>(text[0])) == 0 &&
         std::ranges::all_of(text, is_word_letter);
}

}  // namespace hone::authored
