#include "authored/judging.h"

#include <algorithm>
#include <cmath>

#include "common/text.h"

namespace hone::authored {
namespace {

std::string_view checked_values(const Definition& definition, const Definition::Values& values,
                                const Parameter& array) {
  if (!std::ranges::equal(values.shape(), array.shape) ||
      std::ssize(values.data()) != array.bytes()) {
    refuse_at(definition, values.file(), "{} has the shape [{}], and {} has [{}]",
              clean_text(values.file().text(), 200), fmt::join(values.shape(), ", "), array.name,
              fmt::join(array.shape, ", "));
  }
  return values.data();
}

ValueRange range_of(const Definition& definition, const Definition::Argument& argument,
                    const Parameter& array, std::span<const double> given) {
  const bool is_float = hone::is_float(array.type);
  if (given.empty() && is_float) return {-1, 1};
  auto [least, greatest] = integer_limits(array.type);
  if (given.empty() && element_bytes(array.type) == 1) {
    return {static_cast<float>(least), static_cast<float>(greatest)};
  }
  if (given.empty()) {
    refuse_at(
        definition, argument.name(),
        "{} may hold indices, so it needs `range = [LEAST, GREATEST]` or `values = \"FILE.npy\"`",
        array.name);
  }
  // Values are drawn as floats, which hold every whole number up to this.
  constexpr double kExactInFloat = 0x1p24;
  const double most = array.type == ElementType::kF16 ? 65504 : is_float ? 1e38 : kExactInFloat;
  least = is_float ? -most : std::max(least, -most);
  greatest = is_float ? most : std::min(greatest, most);
  if (given.size() != 2 || !(least <= given[0] && given[0] <= given[1] && given[1] <= greatest)) {
    refuse_at(definition, argument.name(), "the range of {} must go up, within {} to {}",
              array.name, least, greatest);
  }
  if (is_float) return {static_cast<float>(given[0]), static_cast<float>(given[1])};
  if (given[0] != std::floor(given[0]) || given[1] != std::floor(given[1])) {
    refuse_at(definition, argument.name(), "the range of {} needs whole numbers", array.name);
  }
  return {static_cast<float>(given[0]), static_cast<float>(given[1])};
}

double default_tolerance(ElementType type) {
  if (type == ElementType::kF64) return 1e-10;
  if (type == ElementType::kF32) return 1e-4;
  if (type == ElementType::kF16) return 4e-3;
  return type == ElementType::kBf16 ? 3e-2 : 0;
}

Bounds bounds_of(const Definition::Argument& argument, ElementType type) {
  const Definition::Tolerance& given = argument.tolerance();
  const double relative = argument.has_tolerance() ? given.relative() : default_tolerance(type);
  constexpr double kAnyNorm = 1e100;
  return {.absolute = given.has_absolute() ? given.absolute() : relative,
          .relative = relative,
          .noise = kAnyNorm,
          .least_size = 1,
          .scales_with_reference = !given.has_absolute()};
}

}  // namespace

std::pair<double, double> integer_limits(ElementType type) {
  if (type == ElementType::kI8) return {-128, 127};
  if (type == ElementType::kU8) return {0, 255};
  if (type == ElementType::kU32) return {0, 0x1p32 - 1};
  if (type == ElementType::kI32) return {-0x1p31, 0x1p31 - 1};
  return {-0x1p53, 0x1p53};
}

void add_to_judge(Judge& judge, const Definition& definition, const Definition::Argument& argument,
                  const Parameter& array, std::span<const double> range) {
  TestCase& test = judge.tests.usual;
  test.label = "on the same inputs";
  if (array.role != ParameterRole::kOutput && argument.has_values()) {
    judge.reference.values[array.buffer] = checked_values(definition, argument.values(), array);
  } else if (array.role != ParameterRole::kOutput) {
    test.inputs.ranges[array.buffer] = range_of(definition, argument, array, range);
  }
  if (!array.is_output()) return;
  test.bounds[array.buffer] = bounds_of(argument, array.type);
  if (!argument.has_expected()) {
    if (!definition.reference().empty()) return;
    refuse_at(
        definition, argument.name(),
        "nothing says what {} should be; give the kernel a `reference`, or the argument `expected`",
        array.name);
  }
  judge.reference.expected[array.buffer] = checked_values(definition, argument.expected(), array);
  for (const Definition::Argument& other : definition.arguments()) {
    const bool is_read = other.role() == Definition::Argument::ROLE_INPUT ||
                         other.role() == Definition::Argument::ROLE_IN_OUT;
    const bool is_fixed = other.has_values() || (other.range_size() == 2 &&
                                                 other.range(0).text() == other.range(1).text());
    if (!is_read || is_fixed) continue;
    refuse_at(definition, other.name(),
              "{} is random, so {} cannot be `expected`; give it `values`", other.name().text(),
              array.name);
  }
}

}  // namespace hone::authored
