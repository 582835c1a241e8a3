#include "workload/size_formula.h"

#include <fmt/format.h>

#include <algorithm>

#include "common/error.h"
#include "common/text.h"

namespace hone {
namespace {

bool is_operation(std::string_view word) {
  return word == "+" || word == "-" || word == "*" || word == "/" || word == "%" || word == "min";
}

int64_t operate(int64_t a, int64_t b, std::string_view operation) {
  if (operation == "min") return std::min(a, b);
  if (operation == "/" || operation == "%") {
    if (b < 1) bad_input("a size formula divides by {}", b);
    return operation == "/" ? a / b : a % b;
  }
  int64_t result = 0;
  const bool overflows = operation == "+"   ? __builtin_add_overflow(a, b, &result)
                         : operation == "-" ? __builtin_sub_overflow(a, b, &result)
                                            : __builtin_mul_overflow(a, b, &result);
  if (overflows) bad_input("a size formula overflows");
  return result;
}

/// `of_size` takes a size's index.
template <class Value>
Value fold_formula(std::string_view text, std::span<const FreeSize> sizes, const auto& of_number,
                   const auto& of_size, const auto& of_operation) {
  const auto refuse = [&] { bad_input("\"{}\" is not a size formula", clean_text(text, 60)); };
  std::vector<Value> stack;
  for (const std::string_view word : split(text, " ")) {
    const auto size = std::ranges::find(sizes, word, &FreeSize::name);
    if (const auto number = parse_integer(word)) {
      stack.push_back(of_number(*number));
    } else if (size != sizes.end()) {
      stack.push_back(of_size(static_cast<size_t>(size - sizes.begin())));
    } else {
      if (!is_operation(word) || stack.size() < 2) refuse();
      const Value right = std::move(stack.back());
      stack.pop_back();
      stack.back() = of_operation(stack.back(), right, word);
    }
  }
  if (stack.size() != 1) refuse();
  return stack.front();
}

}  // namespace

SizeFormula SizeFormula::size(const Workload& workload, std::string_view name, int64_t value) {
  SizeFormula result(value);
  if (!workload.is_ranged()) return result;
  const std::vector<FreeSize> sizes = workload.op().free_sizes();
  for (size_t i = 0; i < sizes.size(); ++i) {
    if (sizes[i].name == name && workload.least_sizes()[i] < value) result.text_ = name;
  }
  return result;
}

SizeFormula SizeFormula::combine(const SizeFormula& a, const SizeFormula& b,
                                 std::string_view operation) {
  SizeFormula result(operate(a.top_, b.top_, operation));
  if (!a.varies() && !b.varies()) return result;
  const auto is = [](const SizeFormula& formula, int64_t value) {
    return !formula.varies() && formula.top_ == value;
  };
  if (operation == "*" && (is(a, 0) || is(b, 0))) return result;
  if (operation == "*" && is(a, 1)) return b;
  if ((operation == "*" || operation == "/") && is(b, 1)) return a;
  if ((operation == "+" || operation == "-") && is(b, 0)) return a;
  if (operation == "+" && is(a, 0)) return b;
  result.text_ = fmt::format("{} {} {}", a.text(), b.text(), operation);
  return result;
}

int64_t evaluate_formula(std::string_view text, std::span<const FreeSize> sizes) {
  return fold_formula<int64_t>(
      text, sizes, std::identity(), [&](size_t index) { return sizes[index].value; }, operate);
}

std::string formula_in_c(std::string_view text, std::span<const FreeSize> sizes,
                         std::string_view array) {
  return fold_formula<std::string>(
      text, sizes, [](int64_t number) { return fmt::format("{}LL", number); },
      [&](size_t index) { return fmt::format("{}[{}]", array, index); },
      [](const std::string& a, const std::string& b, std::string_view operation) {
        return operation == "min" ? fmt::format("({0} < {1} ? {0} : {1})", a, b)
                                  : fmt::format("({} {} {})", a, operation, b);
      });
}

}  // namespace hone
