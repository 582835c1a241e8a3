#include "engine/compiler/counting/site.h"

namespace hone::engine::counting {

TensorId Site::stand_in(TensorId original) const {
  const auto found = known_.tensors.find(original);
  return found == known_.tensors.end() ? original : found->second.id;
}

Padded Site::padded(TensorId original) {
  const auto found = known_.tensors.find(original);
  if (found != known_.tensors.end() && found->second.is_counted()) return found->second;
  const Integers shape = shape_of(stand_in(original));
  return {stand_in(original), {shape.begin(), shape.end()}};
}

std::optional<Sizes> Site::find_sizes(size_t slot) {
  if (is_list(slot)) return known_.lists.at(input(slot));
  const TensorInfo& known = facts(stand_in(input(slot)));
  if (!known.has_values() || is_float(known.type) || operand(slot).is_counted())
    return std::nullopt;
  Sizes found;
  for (const Scalar value : *known.values) found.emplace_back(value, value, kAbsent);
  return found;
}

Sizes Site::sizes(std::string_view attribute, size_t slot) {
  if (!has(slot)) {
    const Integers values = node.integers(attribute);
    return {values.begin(), values.end()};
  }
  if (std::optional<Sizes> found = find_sizes(slot)) return *found;
  conflict("its input {} must be integers that are made from constants and shapes", slot + 1);
}

Integers Site::integers(std::string_view attribute, size_t slot) {
  Integers values;
  for (const Size& each : sizes(attribute, slot)) {
    if (!each.is_fixed()) conflict("its input {} must be a constant", slot + 1);
    values.push_back(static_cast<int64_t>(each.most));
  }
  return values;
}

Size Site::size(std::string_view attribute, size_t slot) {
  const Sizes all = sizes(attribute, slot);
  if (all.size() != 1) conflict("its input {} must be one number", slot + 1);
  return all.front();
}

CountedRule find_counted_rule(std::string_view op) {
  static const CountedRules kRules = [] {
    CountedRules rules;
    add_selection_rules(rules);
    add_elementwise_rules(rules);
    add_reshaping_rules(rules);
    add_piece_rules(rules);
    add_lookup_rules(rules);
    add_row_rules(rules);
    return rules;
  }();
  const auto found = kRules.find(op);
  return found == kRules.end() ? nullptr : found->second;
}

}  // namespace hone::engine::counting
