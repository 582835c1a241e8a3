#include "workload/operators.h"

#include <algorithm>

#include "workload/fields.h"

namespace hone {
namespace {

constexpr size_t kMaxTextBytes = 2048;

/// Drops spaces around "=", ",", "+" and ":", so that only fields are apart.
std::string tighten(std::string_view text) {
  const auto joins = [](char c) { return c == '=' || c == ',' || c == '+' || c == ':'; };
  std::string result;
  result.reserve(text.size());
  for (const std::string_view word : split(text, " \t\r\n;")) {
    if (word.empty()) continue;
    if (!result.empty() && !joins(result.back()) && !joins(word.front())) result += ' ';
    result += word;
  }
  return result;
}

/// The lower ends of the fields that are ranges.
using LeastValues = std::vector<std::pair<std::string_view, int64_t>>;

/// Gives the words with each range's top in its place.
std::vector<std::string> take_ranges(std::span<const std::string_view> words, LeastValues& least) {
  std::vector<std::string> tops;
  for (const std::string_view word : words) {
    const size_t equals = word.find('='), dots = word.find("..");
    if (dots == std::string_view::npos || equals > dots) {
      tops.emplace_back(word);
      continue;
    }
    const auto low = parse_integer(word.substr(equals + 1, dots - equals - 1));
    const auto high = parse_integer(word.substr(dots + 2));
    if (!low || !high) {
      bad_input("{} is not a range of two whole numbers, such as 1..32", clean_text(word, 60));
    }
    least.emplace_back(word.substr(0, equals), *low);
    tops.push_back(fmt::format("{}={}", word.substr(0, equals), *high));
  }
  return tops;
}

Workload with_ranges(const Workload& top, const LeastValues& given) {
  std::vector<std::string_view> names;
  std::vector<int64_t> least;
  for (const FreeSize& size : top.op().free_sizes()) {
    names.push_back(size.name);
    least.push_back(size.value);
  }
  for (const auto& [name, value] : given) {
    const auto found = std::ranges::find(names, name);
    if (found == names.end()) {
      bad_input("{} cannot be a range; in this {}, {} can", clean_text(name, 60), top.op().name(),
                names.empty() ? "nothing" : fmt::format("only {}", fmt::join(names, ", ")));
    }
    least[static_cast<size_t>(found - names.begin())] = value;
  }
  return {top, std::move(least)};
}

Workload read_exact(const OperatorType& type, std::span<const std::string_view> words) {
  FieldReader fields(type.name, words);
  Workload workload = type.read(fields);
  fields.finish();
  return workload;
}

}  // namespace

Workload Operators::parse(std::string_view text) const {
  if (text.size() > kMaxTextBytes) {
    bad_input("the workload text has {} bytes; the limit is {}", text.size(), kMaxTextBytes);
  }
  std::string tight = tighten(text);
  const auto type =
      std::ranges::find(types, lower_case(tight.substr(0, tight.find(' '))), &OperatorType::name);
  if (type == types.end() || !type->keeps_case) tight = lower_case(tight);
  const auto words = split(tight, " ");
  if (type == types.end()) {
    std::vector<std::string_view> names;
    for (const OperatorType& each : types) names.emplace_back(each.name);
    bad_input("unknown operator \"{}\"; use one of {}", clean_text(words[0], 60),
              fmt::join(names, ", "));
  }
  const auto fields = std::span(words).subspan(1);
  if (tight.find("..") == std::string::npos) return read_exact(*type, fields);
  LeastValues least;
  const std::vector<std::string> tops = take_ranges(fields, least);
  return with_ranges(read_exact(*type, std::vector<std::string_view>(tops.begin(), tops.end())),
                     least);
}

Workload Operators::parse_key(std::string_view key) const {
  if (!key.starts_with(kKeyPrefix) && !key.starts_with(kRangedKeyPrefix)) {
    bad_input("the workload key \"{}\" is of a version that this Hone does not know",
              clean_text(key, 60));
  }
  return parse(key.substr(kKeyPrefix.size()));
}

}  // namespace hone
