#include "graph/sizes/padding_writer.h"

#include "graph/limits.h"

namespace hone::sizes {
namespace {

/// All of a tensor's runs but a last one that is full, and the extent of that.
std::pair<Axis, int64_t> as_rows(const Axes& axes) {
  Axis rows = flattened(axes);
  if (rows.runs.back().is_padded()) return {rows, 1};
  const int64_t columns = rows.runs.back().top;
  rows.runs.pop_back();
  return {rows, columns};
}

}  // namespace

TensorId PaddingWriter::count(const Axis& axis) {
  TensorId product = constant(1);
  for (size_t i = 0; i < axis.runs.size(); ++i) {
    const TensorId live = size(axis.runs[i].live);
    product = i == 0 ? live : add("Mul", {product, live});
  }
  return product;
}

TensorId PaddingWriter::is_live(const Axis& axis, size_t axes_after) {
  if (axis.is_prefix()) return add("Less", {positions(axis.top(), axes_after), size(axis.live())});
  TensorId all = kAbsent;
  for (size_t i = 0; i < axis.runs.size(); ++i) {
    const Run& run = axis.runs[i];
    const TensorId own =
        add("Less", {positions(run.top, axis.runs.size() - 1 - i), size(run.live)});
    all = i == 0 ? own : add("And", {all, own});
  }
  Integers shape(1 + axes_after, 1);
  shape[0] = axis.top();
  return reshape(all, shape);
}

Operand PaddingWriter::filled(Operand x, const std::vector<bool>& axes, Scalar filler) {
  TensorId live = kAbsent;
  for (size_t axis = 0; axis < x.rank(); ++axis) {
    if (!axes[axis] || !x.axes[axis].is_padded()) continue;
    const TensorId own = is_live(x.axes[axis], x.rank() - 1 - axis);
    live = live == kAbsent ? own : add("And", {live, own});
  }
  if (live == kAbsent) return x;
  x.id = add("Where", {live, x.id, constant(filler, x.type)});
  for (size_t axis = 0; axis < x.rank(); ++axis) {
    Axis& own = x.axes[axis];
    own = !axes[axis] ? own.mapped() : own.with(filler == 0 ? Padding::kZeros : Padding::kAnything);
  }
  return x;
}

Operand PaddingWriter::filled(const Operand& x, size_t axis, Scalar filler) {
  std::vector<bool> axes(x.rank());
  axes[axis] = true;
  return filled(x, axes, filler);
}

/// Many positions are not a constant, which each bucket would have to store.
TensorId PaddingWriter::all_positions(const Axis& axis) {
  if (axis.top() <= kMaxFoldedElements) return positions(axis.top());
  TensorId sum = size_from_input(0);
  int64_t stride = axis.top();
  for (size_t i = 0; i < axis.runs.size(); ++i) {
    stride /= axis.runs[i].top;
    const TensorId own = positions(axis.runs[i].top, axis.runs.size() - 1 - i);
    sum = add("Add", {sum, add("Mul", {own, constant(stride)})});
  }
  return reshape(sum, {axis.top()});
}

/// Where the first, the second and each further live position is. The rest are within the axis.
TensorId PaddingWriter::places_of_live(const Axis& axis) {
  TensorId rest = all_positions(axis), place = kAbsent;
  int64_t stride = 1;
  for (size_t i = axis.runs.size(); i-- > 0;) {
    const Run& run = axis.runs[i];
    const TensorId own =
        i == 0 ? add("Min", {rest, constant(run.top - 1)}) : add("Mod", {rest, size(run.live)});
    if (i != 0) rest = add("Div", {rest, size(run.live)});
    place = stride == 1 ? own : add("Add", {place, add("Mul", {own, constant(stride)})});
    stride *= run.top;
  }
  return place;
}

Operand PaddingWriter::compacted(Operand x, size_t axis) {
  const Axis own = x.axes[axis];
  if (own.runs.size() <= 1) return x;
  if (!own.is_prefix()) x.id = gather(x.id, axis, places_of_live(own));
  x.axes[axis] = Axis::of(own.live());
  return x;
}

Operand PaddingWriter::edged(Operand x, size_t axis) {
  x = compacted(std::move(x), axis);
  const Axis own = x.axes[axis];
  return own.repeats() ? x : window(std::move(x), axis, 0, 1, own);
}

Operand PaddingWriter::window(Operand x, size_t axis, const Size& first, int64_t step,
                              const Axis& result, TensorId filler) {
  const Size live = x.axes[axis].live();
  const bool keeps_places = first.is(0) && step == 1;
  TensorId wanted = positions(result.top());
  if (!keeps_places) wanted = add("Add", {add("Mul", {wanted, constant(step)}), size(first)});
  TensorId nearest = add("Min", {wanted, size(live - 1)});
  if (!keeps_places) nearest = add("Max", {nearest, constant(0)});
  x.id = gather(x.id, axis, nearest);
  const bool copies = keeps_places && filler == kAbsent && result.live() == live;
  x.axes[axis] = result.with(copies ? Padding::kCopies : Padding::kAnything);
  if (filler == kAbsent) return x;
  Integers shape(x.rank() - axis, 1);
  shape[0] = result.top();
  x.id = add("Where", {reshape(add("Equal", {wanted, nearest}), shape), x.id, filler});
  x.axes = mapped(x.axes);
  return x;
}

TensorId PaddingWriter::packed(const Operand& x) {
  if (flattened(x.axes).is_prefix()) return x.id;
  const auto [rows, columns] = as_rows(x.axes);
  const TensorId moved = gather(reshape(x.id, {rows.top(), columns}), 0, places_of_live(rows));
  return reshape(moved, tops_of(x.axes));
}

Operand PaddingWriter::unpacked(TensorId elements, DataType type, const Axes& axes) {
  Operand x{elements, type, axes};
  if (flattened(axes).is_prefix()) return x;
  const auto [rows, columns] = as_rows(axes);
  TensorId row = kAbsent;
  for (size_t i = 0; i < rows.runs.size(); ++i) {
    const Run& run = rows.runs[i];
    const TensorId all = positions(run.top, rows.runs.size() - 1 - i);
    const TensorId own = add("Min", {all, size(run.live - 1)});
    row = i == 0 ? own : add("Add", {add("Mul", {row, size(run.live)}), own});
  }
  x.id = reshape(gather(reshape(elements, {rows.top(), columns}), 0, row), tops_of(axes));
  for (Axis& axis : x.axes) axis = axis.with(Padding::kCopies);
  return x;
}

}  // namespace hone::sizes
