#include "authored/expression.h"

#include <cmath>

#include "kernel_file/python_list.h"
#include "tests/authored/kernel_folder.h"

namespace hone::test {
namespace {

double value_of(const std::string& text) {
  static const std::vector<std::string> names{"a", "b", "zero", "min"};
  return authored::Expression(text, "here", names)(std::array{7.0, 2.0, 0.0, 5.0});
}

TEST_CASE("an expression means what it does in Python, or in C") {
  const std::vector<std::pair<std::string, double>> cases{{"a / b", 3.5},
                                                          {"a // b", 3},
                                                          {"-a // b", -4},
                                                          {"-a % b", 1},
                                                          {"2 ** 3 ** 2", 512},
                                                          {"-b ** 2", -4},
                                                          {"a - b - 1", 4},
                                                          {"1 << b + 1", 8},
                                                          {"1 < a < 5", 0},
                                                          {"32 <= a*b*3 <= 64", 1},
                                                          {"(a > b) == 1", 1},
                                                          {"not a == 1", 1},
                                                          {"!zero && a>=7", 1},
                                                          {"zero or b and a", 1},
                                                          {"a > b ? 10 : 20", 10},
                                                          {"min(a, min, 9)", 5},
                                                          {"ceil(a / b) * 1e+1", 40},
                                                          {"max(a, b > 1)", 7},
                                                          {"log2(8) + True", 4},
                                                          {"a*-b", -14},
                                                          {"zero == 0 or a % zero == 0", 1},
                                                          {"zero != 0 and a / zero > 1", 0},
                                                          {"zero ? a / zero : 3", 3}};
  for (const auto& [text, value] : cases) {
    CAPTURE(text);
    CHECK(value_of(text) == value);
  }
}

TEST_CASE("a division by zero is not lost in a comparison or a function") {
  for (const char* text : {"a / zero > 1", "not a % zero", "min(1, a // zero)", "a / zero or 1"}) {
    CAPTURE(text);
    CHECK(std::isnan(value_of(text)));
  }
}

TEST_CASE("what is no expression is refused, and so is one past the limits") {
  const std::vector<std::string> texts{"",
                                       "a +",
                                       "a b",
                                       "(a",
                                       "a)",
                                       "a = 1",
                                       "a ^ 2",
                                       "a, b",
                                       "ceil(a, b)",
                                       "a ? 1",
                                       "1.2.3",
                                       "64u",
                                       "__import__('os')",
                                       "a; b",
                                       "min()",
                                       "a < < b",
                                       std::string(17, '(') + "1" + std::string(17, ')'),
                                       std::string(1001, '1')};
  for (const std::string& text : texts) {
    CAPTURE(text);
    CHECK_THROWS_AS(value_of(text), Error);
  }
}

TEST_CASE("lists of values are read as Python reads them") {
  using List = std::vector<int64_t>;
  CHECK(authored::read_python_list("[1, 2,] + list(range(32, 64+1, 32))") == List{1, 2, 32, 64});
  CHECK(authored::read_python_list("[2**i for i in range(0, 6) if i % 2]") == List{2, 8, 32});
  CHECK(authored::read_python_list("[True, False]") == List{1, 0});
  for (const char* text :
       {"[0.5]", "['float']", "range(10**9)", "range(1, 2, 0)", "open('x')", "[i for i]"}) {
    CAPTURE(text);
    CHECK_THROWS_AS(authored::read_python_list(text), Error);
  }
}

}  // namespace
}  // namespace hone::test
