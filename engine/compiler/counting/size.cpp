#include "engine/compiler/counting/size.h"

#include <algorithm>

#include "workload/types.h"

namespace hone::engine::counting {

int64_t Size::bound() const {
  if (most > kMaxExtent) conflict("an axis could have more than {} elements", kMaxExtent);
  return static_cast<int64_t>(most);
}

TensorId SizeWriter::tensor_of(const Size& size) {
  return size.is_fixed() ? constant(size.most) : size.value;
}

Size SizeWriter::computed(std::string_view op, const Size& a, const Size& b, Scalar least,
                          Scalar most) {
  return {least, most, least == most ? kAbsent : add(op, {tensor_of(a), tensor_of(b)})};
}

Size SizeWriter::compared(std::string_view op, const Size& a, const Size& b) {
  return {0, 1, cast(add(op, {tensor_of(a), tensor_of(b)}), DataType::kInt64)};
}

Size SizeWriter::plus(const Size& a, const Size& b) {
  if (a == 0 || b == 0) return a == 0 ? b : a;
  return computed("Add", a, b, a.least + b.least, a.most + b.most);
}

Size SizeWriter::minus(const Size& a, const Size& b) {
  if (a == b) return 0;
  return b == 0 ? a : computed("Sub", a, b, a.least - b.most, a.most - b.least);
}

Size SizeWriter::times(const Size& a, const Size& b) {
  if (a == 1 || b == 1) return a == 1 ? b : a;
  const auto [least, most] =
      std::minmax({a.least * b.least, a.least * b.most, a.most * b.least, a.most * b.most});
  return computed("Mul", a, b, least, most);
}

Size SizeWriter::product_of(std::span<const Size> factors) {
  Size result = 1;
  for (const Size& factor : factors) result = times(result, factor);
  return result;
}

Size SizeWriter::over(const Size& a, const Size& b) {
  if (b.least < 1) conflict("it divides by a size that may not be positive");
  if (b == 1) return a;
  const auto [least, most] =
      std::minmax({a.least / b.least, a.least / b.most, a.most / b.least, a.most / b.most});
  return computed("Div", a, b, std::trunc(least), std::trunc(most));
}

bool SizeWriter::is_surely_at_most(const Size& a, const Size& b) const {
  return a == b || a.most <= b.least || draft.at_most.contains({a.value, b.value});
}

Size SizeWriter::smaller(const Size& a, const Size& b) {
  if (is_surely_at_most(a, b)) return a;
  if (is_surely_at_most(b, a)) return b;
  const Size result = computed("Min", a, b, std::min(a.least, b.least), std::min(a.most, b.most));
  for (const Size& each : {a, b}) {
    if (!each.is_fixed() && !result.is_fixed()) draft.at_most.emplace(result.value, each.value);
  }
  return result;
}

Size SizeWriter::larger(const Size& a, const Size& b) {
  if (is_surely_at_most(b, a)) return a;
  if (is_surely_at_most(a, b)) return b;
  return computed("Max", a, b, std::max(a.least, b.least), std::max(a.most, b.most));
}

Size SizeWriter::less(const Size& a, const Size& b) {
  if (is_surely_at_most(b, a)) return 0;
  return a.most < b.least ? 1 : compared("Less", a, b);
}

Size SizeWriter::at_most(const Size& a, const Size& b) { return minus(1, less(b, a)); }

Size SizeWriter::equal(const Size& a, const Size& b) {
  if (a == b) return 1;
  return a.most < b.least || b.most < a.least ? 0 : compared("Equal", a, b);
}

Size SizeWriter::select(const Size& truth, const Size& chosen, const Size& otherwise) {
  if (truth.is_fixed() || chosen == otherwise) return truth == 0 ? otherwise : chosen;
  return {std::min(chosen.least, otherwise.least), std::max(chosen.most, otherwise.most),
          add("Where", {truth_of(truth), tensor_of(chosen), tensor_of(otherwise)})};
}

void SizeWriter::require(const Size& truth, std::string_view fault) {
  if (truth == 1) return;
  if (truth == 0 && draft.taken == kAbsent) conflict("{}", fault);
  const TensorId is_broken = both(draft.taken, add("Not", {truth_of(truth)}));
  const Attribute message{.text =
                              fmt::format("{} cannot run on this data: {}", node.label(), fault)};
  draft.checks.push_back(add("hone.FaultIf", {is_broken}, {{"message", message}}));
}

Size SizeWriter::as_extent(const Size& size) {
  require(at_most(0, size), "an extent is negative");
  return larger(size, 0);
}

}  // namespace hone::engine::counting
