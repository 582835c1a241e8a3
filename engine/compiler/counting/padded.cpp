#include "engine/compiler/counting/padded.h"

#include <algorithm>

#include "engine/compiler/ir/array.h"

namespace hone::engine::counting {
namespace {

/// Whether no padding lies between the true elements.
bool is_one_run(const Sizes& extents) {
  auto outermost = std::ranges::find_if(extents, [](const Size& each) { return each != 1; });
  return outermost == extents.end() ||
         std::ranges::all_of(outermost + 1, extents.end(), &Size::is_fixed);
}

}  // namespace

bool Padded::is_counted() const { return !std::ranges::all_of(extents, &Size::is_fixed); }

Integers bounds_of(const Sizes& extents) {
  Integers bounds;
  for (const Size& extent : extents) bounds.push_back(extent.bound());
  return bounds;
}

Padded PaddedWriter::fitted(TensorId tensor, Sizes extents) {
  if (shape_of(tensor).size() != extents.size()) conflict("its operands differ in rank");
  for (size_t axis = 0; axis < extents.size(); ++axis) {
    tensor = resized(tensor, axis, extents[axis].bound());
  }
  return {tensor, std::move(extents)};
}

TensorId PaddedWriter::live(const Sizes& extents, const std::vector<bool>& among) {
  TensorId mask = kAbsent;
  for (size_t axis = 0; axis < extents.size(); ++axis) {
    if (extents[axis].is_fixed() || (!among.empty() && !among[axis])) continue;
    const TensorId places = positions_along(extents[axis].bound(), axis, extents.size());
    mask = both(mask, add("Less", {places, extents[axis].value}));
  }
  return mask;
}

TensorId PaddedWriter::masked(const Padded& x, Scalar filler, const std::vector<bool>& among) {
  const TensorId mask = live(x.extents, among);
  return mask == kAbsent ? x.id : add("Where", {mask, x.id, constant(filler, facts(x.id).type)});
}

Size PaddedWriter::common(const Size& a, const Size& b) {
  if (a == b || b == 1) return a;
  if (a != 1 && b.is_fixed()) return b;
  return select(equal(a, 1), b, a);
}

void PaddedWriter::require_broadcast(const Size& own, const Size& wanted) {
  require(larger(equal(own, 1), equal(own, wanted)), "its operands' shapes do not fit together");
}

TensorId PaddedWriter::stretched(const Padded& x, const Sizes& extents) {
  if (x.rank() > extents.size()) conflict("an operand has too many axes");
  TensorId result = x.id;
  for (size_t axis = 0; axis < x.rank(); ++axis) {
    const Size &own = x.extents[axis], &wanted = extents[extents.size() - x.rank() + axis];
    if (own == wanted || own == 1) continue;
    require_broadcast(own, wanted);
    result = take(result, axis,
                  add("Mul", {positions(wanted.bound()), tensor_of(minus(1, equal(own, 1)))}));
  }
  return result;
}

TensorId PaddedWriter::compacted(const Padded& x) {
  const Integers bounds = bounds_of(x.extents);
  if (is_one_run(x.extents) || element_count(bounds) == 0) return flat(x.id);
  TensorId rest = positions(element_count(bounds)), offset = whole(0);
  int64_t stride = 1;
  for (size_t axis = x.rank(); axis-- > 0; stride *= bounds[axis]) {
    const TensorId extent = tensor_of(larger(x.extents[axis], 1));
    offset = add("Add", {offset, add("Mul", {add("Mod", {rest, extent}), whole(stride)})});
    rest = add("Div", {rest, extent});
  }
  return take(flat(x.id), 0, offset);
}

Padded PaddedWriter::spread(TensorId elements, const Sizes& extents) {
  const Integers bounds = bounds_of(extents);
  if (is_one_run(extents))
    return {reshaped(resized(elements, 0, element_count(bounds)), bounds), extents};
  TensorId offset = whole(0);
  Size stride = 1;
  for (size_t axis = extents.size(); axis-- > 0; stride = times(stride, extents[axis])) {
    const TensorId places = positions_along(bounds[axis], axis, extents.size());
    offset = add("Add", {offset, add("Mul", {places, tensor_of(stride)})});
  }
  return {take(elements, 0, offset), extents};
}

Padded PaddedWriter::chosen(TensorId mask) {
  const int64_t length = Size(shape_of(mask).at(0)).bound();
  if (length == 0 || facts(mask).has_values()) {
    Integers places;
    for (int64_t i = 0; i < length; ++i) {
      if ((*facts(mask).values)[i] != 0) places.push_back(i);
    }
    return {list(places), {std::ssize(places)}};
  }
  // The running count stays below i + 1 until the true element that is number i.
  const TensorId running = add("CumSum", {cast(mask, DataType::kInt32), whole(0)});
  const TensorId places =
      add("hone.CountBelow", {running, add("Range", {whole(1), whole(length + 1), whole(1)})});
  return {
      places,
      {Size(0, static_cast<Scalar>(length), cast(pick(running, 0, length - 1), DataType::kInt64))}};
}

}  // namespace hone::engine::counting
