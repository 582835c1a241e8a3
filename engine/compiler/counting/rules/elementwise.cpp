// Operators that compute each element by itself, so that padding gives only padding.
#include "common/text.h"
#include "engine/compiler/counting/site.h"

namespace hone::engine::counting {
namespace {

Sizes broadcast_extents(Site& site, Sizes first, Sizes second) {
  if (first.size() < second.size()) first.insert(first.begin(), second.size() - first.size(), 1);
  second.insert(second.begin(), first.size() - second.size(), 1);
  for (size_t axis = 0; axis < first.size(); ++axis)
    first[axis] = site.common(first[axis], second[axis]);
  return first;
}

std::vector<Padded> elementwise(Site& site) {
  if (site.node.find("axis") != nullptr) conflict("it broadcasts by an axis");
  Sizes extents;
  for (size_t slot = 0; slot < site.node.inputs.size(); ++slot) {
    if (site.has(slot)) extents = broadcast_extents(site, extents, site.operand(slot).extents);
  }
  TensorIds inputs;
  for (size_t slot = 0; slot < site.node.inputs.size(); ++slot) {
    inputs.push_back(site.has(slot) ? site.stretched(site.operand(slot), extents) : kAbsent);
  }
  return {{site.add_same(inputs), extents}};
}

std::vector<Padded> cast_like(Site& site) {
  const Padded x = site.operand(0);
  return {{site.cast(x.id, site.facts(site.operand(1).id).type), x.extents}};
}

Sizes listed_extents(Site& site, size_t slot) {
  Sizes extents = site.sizes("", slot);
  for (Size& extent : extents) extent = site.as_extent(extent);
  return extents;
}

std::vector<Padded> expand(Site& site) {
  const Padded x = site.operand(0);
  const Sizes listed = listed_extents(site, 1),
              extents = broadcast_extents(site, x.extents, listed);
  for (size_t axis = 0; axis < listed.size(); ++axis) {
    site.require_broadcast(listed[axis], extents[extents.size() - listed.size() + axis]);
  }
  return {{site.expanded(site.stretched(x, extents), bounds_of(extents)), extents}};
}

std::vector<Padded> constant_of_shape(Site& site) {
  const Attribute* given = site.node.find("value");
  const TensorInfo value = given != nullptr && given->tensor ? *given->tensor : TensorInfo{};
  if (given != nullptr && (!value.values || value.values->size() != 1))
    conflict("its value is not a number");
  const TensorId filler = given != nullptr ? site.constant(value.values->front(), value.type)
                                           : site.constant(0, DataType::kFloat);
  const Sizes extents = listed_extents(site, 0);
  return {{site.expanded(filler, bounds_of(extents)), extents}};
}

std::vector<Padded> range(Site& site) {
  const Size first = site.size("", 0), end = site.size("", 1), step = site.size("", 2);
  const bool descends = step.most < 0;
  const Size pace = descends ? site.minus(0, step) : step;
  const Size distance = site.larger(descends ? site.minus(first, end) : site.minus(end, first), 0);
  const Size count = site.over(site.plus(distance, site.minus(pace, 1)), pace);
  const TensorId steps = site.add("Mul", {site.positions(count.bound()), site.tensor_of(step)});
  const TensorId values = site.add("Add", {steps, site.tensor_of(first)});
  return {{site.cast(values, site.facts(site.operand(0).id).type), {count}}};
}

}  // namespace

void add_elementwise_rules(CountedRules& rules) {
  constexpr std::string_view kOps =
      "Abs Acos Acosh Add And Asin Asinh Atan Atanh BitShift BitwiseAnd BitwiseNot BitwiseOr "
      "BitwiseXor Cast Ceil Celu Clip Cos Cosh Div Elu Equal Erf Exp Floor Gelu Greater "
      "GreaterOrEqual HardSigmoid HardSwish Identity IsInf IsNaN LeakyRelu Less LessOrEqual Log "
      "Max "
      "Mean Min Mish Mod Mul Neg Not Or Pow PRelu Reciprocal Relu Round Selu Shrink Sigmoid Sign "
      "Sin "
      "Sinh Softplus Softsign Sqrt Sub Sum Swish Tan Tanh ThresholdedRelu Where Xor";
  for (const std::string_view op : split(kOps, " ")) rules[op] = elementwise;
  rules["CastLike"] = cast_like;
  rules["Expand"] = expand;
  rules["ConstantOfShape"] = constant_of_shape;
  rules["Range"] = range;
}

}  // namespace hone::engine::counting
