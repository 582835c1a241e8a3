#include "kernel_file/python_list.h"

#include <algorithm>

#include "authored/limits.h"
#include "common/text.h"

namespace hone::authored {
namespace {

/// The pieces between each `separator` that is outside every bracket.
std::vector<std::string_view> split_outside(std::string_view text, std::string_view separator) {
  std::vector<std::string_view> pieces;
  size_t start = 0;
  int depth = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    depth += text[at] == '(' || text[at] == '[' ? 1 : text[at] == ')' || text[at] == ']' ? -1 : 0;
    if (depth > kMaxExpressionDepth)
      bad_input("it is nested past the limit of {} levels", kMaxExpressionDepth);
    if (depth != 0 || at < start || !text.substr(at).starts_with(separator)) continue;
    pieces.push_back(trim(text.substr(start, at - start)));
    start = at + separator.size();
  }
  if (!trim(text.substr(start)).empty()) pieces.push_back(trim(text.substr(start)));
  return pieces;
}

int64_t knob_value(const Expression& expression, std::span<const double> values = {}) {
  const double value = expression.number(values);
  if (std::abs(value) <= kMaxExtent && value == static_cast<double>(static_cast<int64_t>(value))) {
    return static_cast<int64_t>(value);
  }
  bad_input("a knob takes whole numbers of 32 bits, not {}; number the choices, and pick with #if",
            value);
}

std::vector<int64_t> listed_numbers(std::string_view text) {
  std::vector<int64_t> values;
  for (const std::string_view item : split_outside(text, ",")) {
    if (item.starts_with('\'') || item.starts_with('"')) {
      bad_input("a knob takes whole numbers, not {}; number the choices, and pick with #if",
                clean_text(item, 60));
    }
    values.push_back(knob_value(Expression(std::string(item), "a value", {})));
  }
  return values;
}

std::vector<int64_t> range_values(std::string_view arguments) {
  std::vector<int64_t> ends = listed_numbers(arguments), values;
  if (ends.size() == 1) ends.insert(ends.begin(), 0);
  if (ends.size() == 2) ends.push_back(1);
  if (ends.size() != 3 || ends[2] == 0) bad_input("a range is range(START, STOP, STEP)");
  for (int64_t value = ends[0]; ends[2] > 0 ? value < ends[1] : value > ends[1]; value += ends[2]) {
    if (values.size() == kMaxKnobValues) bad_input("the limit is {} values", kMaxKnobValues);
    values.push_back(value);
  }
  return values;
}

std::vector<int64_t> bracketed_values(std::string_view inside) {
  const std::vector<std::string_view> clauses = split_outside(inside, " for ");
  if (clauses.size() < 2) return listed_numbers(inside);
  const std::vector<std::string_view> loop = split_outside(clauses[1], " in ");
  if (clauses.size() > 2 || loop.size() != 2) bad_input("a list may have one `for NAME in LIST`");
  const std::vector<std::string_view> source = split_outside(loop[1], " if ");
  const std::vector<std::string> names{std::string(loop[0])};
  const Expression item(std::string(clauses[0]), "a value", names);
  const Expression filter(source.size() > 1 ? std::string(source[1]) : "1", "a condition", names);
  std::vector<int64_t> values;
  for (const int64_t each : read_python_list(source.at(0))) {
    const std::array variable{static_cast<double>(each)};
    if (filter.number(variable) != 0) values.push_back(knob_value(item, variable));
  }
  return values;
}

std::vector<int64_t> term_values(std::string_view term) {
  const auto inside = [&](std::string_view open, char close) -> std::optional<std::string_view> {
    if (!term.starts_with(open) || !term.ends_with(close)) return std::nullopt;
    return term.substr(open.size(), term.size() - open.size() - 1);
  };
  if (const auto text = inside("list(", ')')) return read_python_list(*text);
  if (const auto text = inside("range(", ')')) return range_values(*text);
  if (const auto text = inside("[", ']')) return bracketed_values(*text);
  if (const auto text = inside("(", ')')) return listed_numbers(*text);
  bad_input("\"{}\" is no list of whole numbers, such as [1, 2, 4] or \"range(32, 257, 32)\"",
            clean_text(term, 60));
}

}  // namespace

std::vector<int64_t> read_python_list(std::string_view text) {
  std::vector<int64_t> values;
  for (const std::string_view term : split_outside(text, "+")) {
    std::ranges::copy(term_values(term), std::back_inserter(values));
    if (values.size() > kMaxKnobValues) bad_input("the limit is {} values", kMaxKnobValues);
  }
  return values;
}

void add_knob(Definition& definition, const Text& name, std::vector<int64_t> values) {
  std::ranges::sort(values);
  values.erase(std::unique(values.begin(), values.end()), values.end());
  Definition::Knob& knob = *definition.add_knobs();
  *knob.mutable_name() = name;
  knob.mutable_values()->Assign(values.begin(), values.end());
}

}  // namespace hone::authored
