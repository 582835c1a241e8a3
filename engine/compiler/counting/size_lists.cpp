#include "engine/compiler/counting/size_lists.h"

#include <algorithm>
#include <numeric>

#include "engine/compiler/ir/array.h"
#include "graph/limits.h"
#include "graph/model/element_types.h"
#include "graph/shapes/rules.h"

namespace hone::engine::counting {
namespace {

constexpr int64_t kLongestList = 4 * kMaxRank;

SizeList list_of_shape(Site& site) {
  const Sizes extents = site.operand(0).extents;
  if (site.node.op == "Size") return {.elements = {site.product_of(extents)}};
  const int64_t rank = std::ssize(extents);
  const auto place = [&](std::string_view name, int64_t fallback) {
    const int64_t given = site.node.integer(name, fallback);
    return std::clamp<int64_t>(given < 0 ? given + rank : given, 0, rank);
  };
  const int64_t first = place("start", 0), end = std::max(first, place("end", rank));
  return {.shape = {end - first}, .elements = {extents.begin() + first, extents.begin() + end}};
}

/// Empty if the node computes no such function.
std::optional<Size> function_of(Site& site, const Sizes& x, DataType type) {
  const Node& node = site.node;
  if (node.op == "Cast") return type == DataType::kBool ? site.minus(1, site.equal(x[0], 0)) : x[0];
  if (node.is({"Neg", "Not"})) return site.minus(node.op == "Not" ? 1 : 0, x[0]);
  if (node.op == "Where" && x.size() == 3) return site.select(x[0], x[1], x[2]);
  if (x.size() != 2 || node.find("axis") != nullptr) return std::nullopt;
  if (node.op == "Add") return site.plus(x[0], x[1]);
  if (node.op == "Sub") return site.minus(x[0], x[1]);
  if (node.op == "Mul") return site.times(x[0], x[1]);
  if (node.op == "Div" && x[1].least > 0) return site.over(x[0], x[1]);
  if (node.is({"Min", "And"})) return site.smaller(x[0], x[1]);
  if (node.is({"Max", "Or"})) return site.larger(x[0], x[1]);
  if (node.op == "Equal") return site.equal(x[0], x[1]);
  if (node.op == "Less") return site.less(x[0], x[1]);
  if (node.op == "Greater") return site.less(x[1], x[0]);
  return std::nullopt;
}

Sizes reduced(Site& site, const Sizes& terms) {
  const Node& node = site.node;
  Size result = terms.at(0);
  for (const Size& term : std::span(terms).subspan(1)) {
    result = node.op == "ReduceMin"   ? site.smaller(result, term)
             : node.op == "ReduceMax" ? site.larger(result, term)
             : node.op == "ReduceSum" ? site.plus(result, term)
                                      : site.times(result, term);
  }
  return {result};
}

/// The operands' elements in one list. A shape rule that is given their numbers in it, in place of
/// their values, then says where each goes.
struct NumberedOperands {
  Sizes elements;
  std::vector<TensorInfo> numbers;

  void add(const TensorInfo& operand, const Sizes& own) {
    Values places(own.size());
    std::iota(places.begin(), places.end(), static_cast<Scalar>(elements.size()));
    elements.insert(elements.end(), own.begin(), own.end());
    numbers.push_back({.type = DataType::kInt64,
                       .shape = operand.shape,
                       .values = std::make_shared<Values>(std::move(places))});
  }
  const Size& at(Scalar number) const { return elements.at(static_cast<size_t>(number)); }
};

std::optional<Sizes> arranged(Site& site, const NumberedOperands& operands,
                              std::vector<const TensorInfo*> inputs) {
  for (size_t slot = 0; slot < inputs.size(); ++slot) {
    if (slot == 0 || site.node.op == "Concat") inputs[slot] = &operands.numbers[slot];
  }
  const TensorInfo result =
      run_rule(shape_rules().find(site.node.op), site.node, inputs, kLongestList).front();
  if (!result.has_values()) return std::nullopt;
  Sizes elements;
  for (const Scalar number : *result.values) elements.push_back(operands.at(number));
  return elements;
}

std::optional<Sizes> mapped(Site& site, const NumberedOperands& operands,
                            const TensorInfo& result) {
  Sizes elements;
  for (int64_t i = 0; i < *product(*result.shape); ++i) {
    Sizes arguments;
    for (const TensorInfo& numbers : operands.numbers) {
      arguments.push_back(operands.at(broadcast_values(numbers, *result.shape).at(i)));
    }
    const std::optional<Size> element = function_of(site, arguments, result.type);
    const auto [lowest, highest] = range_of(result.type);
    if (!element || element->least < lowest || element->most > highest) return std::nullopt;
    elements.push_back(*element);
  }
  return elements;
}

}  // namespace

std::optional<SizeList> size_list(Site& site) {
  const Node& node = site.node;
  if (node.is({"Shape", "Size"})) return list_of_shape(site);
  const bool arranges = node.is({"Identity", "Gather", "Slice", "Concat", "Reshape", "Squeeze",
                                 "Unsqueeze", "Transpose", "Flatten", "Expand"});
  const bool reduces = node.is({"ReduceMin", "ReduceMax", "ReduceSum", "ReduceProd"});
  const bool maps = node.is({"Cast", "Neg", "Not", "Where", "Add", "Sub", "Mul", "Div", "Min",
                             "Max", "And", "Or", "Equal", "Less", "Greater"});
  if (!arranges && !reduces && !maps) return std::nullopt;
  NumberedOperands operands;
  std::vector<const TensorInfo*> inputs;
  for (size_t slot = 0; slot < node.inputs.size(); ++slot) {
    const std::optional<Sizes> own = site.has(slot) ? site.find_sizes(slot) : std::nullopt;
    if (!own || std::ssize(*own) > kLongestList) return std::nullopt;
    inputs.push_back(&site.facts(site.stand_in(node.input(slot))));
    operands.add(*inputs.back(), *own);
  }
  const TensorInfo result = run_rule(shape_rules().find(node.op), node, inputs, 0).front();
  if (!result.has_shape() || is_float(result.type) || !holds(result.type)) return std::nullopt;
  const int64_t count = *product(*result.shape);
  if (count > kLongestList) return std::nullopt;
  std::optional<Sizes> elements;
  if (arranges) elements = arranged(site, operands, inputs);
  if (maps) elements = mapped(site, operands, result);
  if (reduces && count == 1 && result.type == DataType::kInt64 && !site.sizes("", 0).empty()) {
    elements = reduced(site, site.sizes("", 0));
  }
  if (!elements) return std::nullopt;
  return SizeList{result.type, extents_of(*result.shape), *elements};
}

TensorId as_tensor(SizeWriter& writer, const SizeList& list) {
  TensorIds parts{writer.list({})};
  for (const Size& element : list.elements) parts.push_back(writer.flat(writer.tensor_of(element)));
  return writer.cast(writer.reshaped(writer.concat(parts, 0), list.shape), list.type);
}

}  // namespace hone::engine::counting
