#include "authored/instance.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "authored/judging.h"
#include "authored/limits.h"
#include "authored/source.h"
#include "common/half.h"

namespace hone::authored {
namespace {

using Listed = Definition::Argument;

/// The names and values that shapes, scalars and counts of work may use.
struct SizeScope {
  SizeScope(const Definition& its_definition, const Sizes& sizes) : definition(its_definition) {
    for (const auto& [name, value] : sizes) {
      names.push_back(name);
      values.push_back(static_cast<double>(value));
    }
  }
  Expression expression(const Text& text) const { return expression_of(definition, text, names); }
  int64_t count(const Text& text) const { return expression(text).whole_number(values, 1); }

  const Definition& definition;
  std::vector<std::string> names;
  std::vector<double> values;
};

int64_t scalar_bits(const SizeScope& scope, const Listed& scalar, ElementType type) {
  const Expression expression = scope.expression(scalar.value());
  const double value = expression.number(scope.values);
  if (type == ElementType::kF64) return std::bit_cast<int64_t>(value);
  if (type == ElementType::kF32) return std::bit_cast<uint32_t>(static_cast<float>(value));
  if (type == ElementType::kF16) return to_f16(static_cast<float>(value));
  if (type == ElementType::kBf16) return to_bf16(static_cast<float>(value));
  const auto [least, greatest] = integer_limits(type);
  if (value != std::floor(value) || value < least || value > greatest) {
    bad_input("{} is {}, which is no {} that Hone can pass", expression.label(), value,
              long_type_name(type));
  }
  return static_cast<int64_t>(value);
}

Parameter array_parameter(const SizeScope& scope, const Listed& array, size_t index) {
  if (index == kMaxArrays)
    refuse_at(scope.definition, array.name(), "the limit is {} arrays", kMaxArrays);
  if (array.shape().empty()) refuse_at(scope.definition, array.name(), "an array needs an axis");
  std::vector<int64_t> shape;
  std::vector<std::string> axes;
  double elements = 1;
  for (const Text& axis : array.shape()) {
    shape.push_back(scope.count(axis));
    elements *= static_cast<double>(shape.back());
    if (shape.back() > kMaxExtent || elements > kMaxElements) {
      refuse_at(scope.definition, axis,
                "{} is past the limit of {} elements on an axis, or {} in all", array.name().text(),
                kMaxExtent, kMaxElements);
    }
    axes.emplace_back(1, static_cast<char>('i' + axes.size()));
  }
  constexpr std::array kRoles{ParameterRole::kInput, ParameterRole::kOutput, ParameterRole::kInOut};
  Parameter parameter{KernelOperator::buffer_at(index), array.name().text(),
                      kRoles.at(array.role()), parse_long_type_name(array.type()), shape};
  parameter.axis_names = std::move(axes);
  return parameter;
}

}  // namespace

Sizes default_sizes(const Definition& definition) {
  Sizes sizes;
  for (const Definition::Size& size : definition.sizes())
    sizes.emplace_back(size.name().text(), size.value());
  return sizes;
}

std::vector<Passed> passed_arguments(const Definition& definition, const Sizes& sizes) {
  const SizeScope scope(definition, sizes);
  std::vector<Passed> passed;
  size_t arrays = 0;
  for (const Listed& argument : definition.arguments()) {
    const ElementType type = parse_long_type_name(argument.type());
    Passed& added = passed.emplace_back(Passed{argument.name(), type, {}, argument.symbol()});
    if (argument.role() == Listed::ROLE_SCALAR) {
      added.value = scalar_bits(scope, argument, type);
    } else {
      added.value = KernelOperator::buffer_at(arrays++);
    }
  }
  return passed;
}

Workload make_workload(const std::shared_ptr<const Definition>& definition,
                       std::shared_ptr<const std::string> bytes, const std::string& its_judge_hash,
                       const Sizes& sizes) {
  const SizeScope scope(*definition, sizes);
  KernelFields fields{.name = definition->name().text(),
                      .sizes = sizes,
                      .flops = 0,
                      .bytes = 0,
                      .judge_hash = its_judge_hash};
  const auto judge =
      std::make_shared<Judge>(Judge{.definition = std::move(bytes), .owner = definition});
  for (const Listed& argument : definition->arguments()) {
    if (argument.role() == Listed::ROLE_SCALAR) continue;
    std::vector<Parameter>& arrays = fields.arrays.parameters;
    const Parameter& array = arrays.emplace_back(array_parameter(scope, argument, arrays.size()));
    std::vector<double> range;
    for (const Text& end : argument.range())
      range.push_back(scope.expression(end).number(scope.values));
    add_to_judge(*judge, *definition, argument, array, range);
    fields.flops += array.is_output() ? array.elements() : 0;
    fields.bytes += array.bytes() * (array.role == ParameterRole::kInOut ? 2 : 1);
  }
  if (fields.flops == 0)
    refuse_at(*definition, {}, "no argument has the role \"output\" or \"inout\"");
  if (definition->has_flops()) fields.flops = scope.count(definition->flops());
  if (definition->has_bytes_moved()) fields.bytes = scope.count(definition->bytes_moved());
  const std::vector<Passed> passed = passed_arguments(*definition, sizes);
  if (!definition->reference().empty()) {
    judge->reference.source = reference_source(*definition, sizes, passed);
    judge->reference.compile_flags = macro_flags(*definition);
  }
  return KernelOperator(std::move(fields), judge);
}

}  // namespace hone::authored
