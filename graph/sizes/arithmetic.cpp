#include "graph/sizes/arithmetic.h"

#include <algorithm>

#include "graph/limits.h"
#include "graph/model/element_types.h"
#include "graph/shapes/rules.h"
#include "graph/shapes/scalar_ops.h"

namespace hone::sizes {
namespace {

using Elements = std::vector<Size>;
constexpr int64_t kMostSizeElements = 2 * kMaxRank;

/// Each element of the node's operands has a number here, which stands for it in a shape rule.
class NumberedOperands {
 public:
  NumberedOperands(const Padder& padder, const Node& node, size_t numbered) {
    for (const TensorId id : node.inputs) {
      TensorInfo& info = infos.emplace_back(padder.shaped.info(id));
      if (id == kAbsent || infos.size() > numbered) continue;
      const Elements& known = padder.facts[id].values;
      Values numbers;
      for (size_t i = 0; i < info.values->size(); ++i) {
        numbers.push_back(static_cast<Scalar>(elements_.size()));
        elements_.push_back(known.empty() ? Size((*info.values)[i]) : known[i]);
      }
      info = {DataType::kInt64, info.shape, std::make_shared<Values>(std::move(numbers))};
    }
  }

  std::vector<TensorInfo> infos;

  Elements named_by(const Values& numbers) const {
    Elements named;
    for (const Scalar number : numbers) named.push_back(elements_.at(static_cast<size_t>(number)));
    return named;
  }

 private:
  Elements elements_;
};

Elements extents_from(const Node& node, const Axes& axes) {
  if (node.op == "Size") return {flattened(axes).live()};
  const int64_t rank = std::ssize(axes);
  const auto bound = [&](int64_t axis) {
    return std::clamp<int64_t>(axis < 0 ? axis + rank : axis, 0, rank);
  };
  Elements extents;
  for (int64_t axis = bound(node.integer("start", 0)); axis < bound(node.integer("end", rank));
       ++axis) {
    extents.push_back(axes[axis].live());
  }
  return extents;
}

std::optional<Elements> arranged(const Padder& padder, const Node& node) {
  const size_t numbered = node.op == "Concat" ? node.inputs.size() : 1;
  const NumberedOperands operands(padder, node, numbered);
  std::vector<const TensorInfo*> inputs;
  for (size_t slot = 0; slot < node.inputs.size(); ++slot) {
    const TensorId id = node.inputs[slot];
    if (slot >= numbered && id != kAbsent && !padder.facts[id].values.empty()) return std::nullopt;
    inputs.push_back(id == kAbsent ? nullptr : &operands.infos[slot]);
  }
  const TensorInfo result =
      run_rule(shape_rules().find(node.op), node, inputs, kMaxFoldedElements).front();
  if (!result.has_values()) return std::nullopt;
  return operands.named_by(*result.values);
}

Size converted(const Size& value, DataType type) {
  if (type == DataType::kInt64 && value.is_whole()) return value;
  return Size::map({value}, [&](auto x) { return as_type(x[0], type); });
}

/// The common cases need no table.
Size computed(const Node& node, const Elements& x, DataType type) {
  const ScalarOp& op = *find_scalar_op(node);
  if (node.op == "Where" && x[0].is_constant()) return x[x[0].is(0) ? 2 : 1];
  if (type == DataType::kInt64 && node.is({"Add", "Sub", "Mul"})) {
    return node.op == "Add" ? x[0] + x[1] : node.op == "Sub" ? x[0] - x[1] : x[0] * x[1];
  }
  if (node.op == "Equal" && (x[0].least() > x[1].most() || x[0].most() < x[1].least())) return 0;
  return Size::map(x, [&](auto values) { return as_type(evaluate(op, node, values), type); });
}

Elements elementwise(const Padder& padder, const Node& node, const TensorInfo& result) {
  const NumberedOperands operands(padder, node, node.inputs.size());
  std::vector<Elements> rows(result.values->size());
  for (size_t slot = 0; slot < node.inputs.size(); ++slot) {
    const Elements column =
        node.input(slot) == kAbsent
            ? Elements(rows.size(), absent_operand(slot))
            : operands.named_by(broadcast_values(operands.infos[slot], *result.shape));
    for (size_t i = 0; i < rows.size(); ++i) rows[i].push_back(column[i]);
  }
  Elements elements;
  for (const Elements& row : rows) elements.push_back(computed(node, row, result.type));
  return elements;
}

bool is_product_of_all(const Node& node, const TensorInfo& result) {
  return node.op == "ReduceProd" && result.type == DataType::kInt64 && result.values->size() == 1;
}

}  // namespace

std::optional<std::vector<Size>> size_arithmetic(const Padder& padder, const Node& node) {
  const TensorInfo& result = padder.shaped.info(node.output(0));
  if (!result.has_values() || std::ssize(*result.values) > kMostSizeElements) return std::nullopt;
  if (node.input(0) == kAbsent || node.outputs.size() != 1) return std::nullopt;
  const Facts& first = padder.facts[node.input(0)];
  if (node.is({"Shape", "Size"})) return extents_from(node, first.operand.axes);
  for (const TensorId id : node.inputs) {
    if (id == kAbsent) continue;
    const Facts& known = padder.facts[id];
    if (known.is_rewritten || known.operand.is_padded() || !padder.shaped.info(id).has_values()) {
      return std::nullopt;
    }
  }
  if (node.is({"Identity", "Reshape", "Flatten", "Squeeze", "Unsqueeze", "Transpose", "Expand",
               "Tile", "Concat", "Slice", "Gather"})) {
    return arranged(padder, node);
  }
  if (find_scalar_op(node) != nullptr) return elementwise(padder, node, result);
  if (first.values.empty()) return std::nullopt;
  Elements elements;
  if (node.is({"Cast", "CastLike"})) {
    for (const Size& value : first.values) elements.push_back(converted(value, result.type));
    return elements;
  }
  if (!is_product_of_all(node, result)) return std::nullopt;
  elements.emplace_back(1);
  for (const Size& value : first.values) elements[0] = elements[0] * value;
  return elements;
}

}  // namespace hone::sizes
