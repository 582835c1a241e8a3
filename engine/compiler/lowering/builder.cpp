#include "engine/compiler/lowering/builder.h"

#include <algorithm>

#include "graph/shapes/call.h"

namespace hone::engine {
namespace {

/// One of a kernel's slots is for its result, and one may be for a fault.
constexpr size_t kMostOperandStorages = kGenericSlots - 2;
/// Bounds the time to compile.
constexpr int kMostTerms = 64;

/// A bit for each axis along which the value may change.
uint32_t varying_axes(const Value& value) {
  uint32_t axes = value.is_pointwise() ? 0 : ~0U;
  value.for_each_view([&](const View& view) {
    for (size_t axis = 0; axis < view.strides.size(); ++axis) {
      if (view.strides[axis] != 0) axes |= 1U << axis;
    }
  });
  return axes;
}

/// 2 for 0, 0, 1, 1 and so on, which need no table. 0 for positions of any other form.
int64_t repeats(const Values& positions) {
  const int64_t times = std::ranges::count(positions, 0);
  for (int64_t i = 0; times != 0 && i < std::ssize(positions); ++i) {
    if (static_cast<int64_t>(positions[i]) != i / times) return 0;
  }
  return times;
}

Value looked_up(Value source, size_t axis, Value positions, uint32_t varying) {
  for (size_t other = 0; other < positions.rank(); ++other) {
    if (source.rank() != positions.rank() ||
        (other != axis && source.shape[other] < positions.shape[other]) ||
        (source.size() == 0 && positions.size() != 0)) {
      bad_input("indices of {} do not fit data of {}", shape_text(positions.shape),
                shape_text(source.shape));
    }
  }
  const DataType type = source.type;
  const Integers shape = positions.shape;
  return {type, shape, form::Lookup{axis, varying}, {std::move(source), std::move(positions)}};
}

}  // namespace

void Builder::limit_size(std::vector<Value>& operands) {
  while (true) {
    std::vector<StorageId> storages;
    int terms = 0;
    for (const Value& operand : operands) {
      operand.list_storages(storages);
      terms += operand.terms();
    }
    if (terms <= kMostTerms && storages.size() <= kMostOperandStorages) return;
    Value& largest = *std::ranges::max_element(operands, {}, &Value::terms);
    largest = stored(largest);
  }
}

Value Builder::apply(Function function, std::vector<Value> operands) {
  const DataType type = computed_type(operands.front().type);
  return apply(function, std::move(operands), type);
}

Value Builder::apply(Function function, std::vector<Value> operands, DataType type) {
  limit_size(operands);
  Shape common;
  for (const Value& each : operands)
    common = broadcast(common, {each.shape.begin(), each.shape.end()});
  const Integers shape = extents_of(common);
  for (Value& operand : operands) operand = broadcast_to(operand, shape);
  return {type, shape, form::Apply{function}, std::move(operands)};
}

Value Builder::where(Value condition, Value chosen, Value otherwise) {
  const DataType type = computed_type(chosen.type);
  return apply(Function::kWhere, {std::move(condition), std::move(chosen), std::move(otherwise)},
               type);
}

Value Builder::position(const Integers& shape, size_t axis) {
  return apply(Function::kIdentity, {coordinate(shape, axis)});
}

Value Builder::converted(Value value, DataType type) {
  if (value.type == type) return value;
  const auto* applied = std::get_if<form::Apply>(&value.form);
  // A function whose result has not been narrowed yet can narrow it itself.
  if (value.type != computed_type(type) || applied == nullptr ||
      applied->function == Function::kIdentity) {
    return apply(Function::kIdentity, {std::move(value)}, type);
  }
  value.type = type;
  value.stored_as = DataType::kUnknown;
  return value;
}

Value Builder::weighted(const Value& value, size_t axis, const Values& weights) {
  const bool uniform = std::ranges::count(weights, weights.front()) == std::ssize(weights);
  if (uniform) return apply(Function::kMul, {value, number(weights.front())});
  const Value list = table(Array::of(DataType::kFloat, {std::ssize(weights)}, weights));
  return apply(Function::kMul, {value, along(list, axis, value.rank())});
}

Value Builder::join(Value first, Value second, size_t axis) {
  if (first.shape.at(axis) == 0) return second;
  if (second.shape.at(axis) == 0) return first;
  Integers shape = first.shape;
  shape[axis] = second.shape[axis];
  if (shape != second.shape || computed_type(first.type) != computed_type(second.type)) {
    bad_input("{} and {} cannot be joined", shape_text(first.shape), shape_text(second.shape));
  }
  shape[axis] += first.shape[axis];
  std::vector<Value> parts{std::move(first), std::move(second)};
  limit_size(parts);
  return {parts[0].type, shape, form::Join{axis}, parts};
}

Value Builder::padded(Value source, size_t axis, int64_t before, int64_t after,
                      const Value& filler) {
  Integers shape = source.shape;
  const int64_t extent = shape.at(axis);
  shape[axis] = *(Dim(before) + extent + after);
  if (computed_type(source.type) != computed_type(filler.type)) {
    bad_input("its padding is of another type than its data");
  }
  if (extent == 0) return broadcast_to(filler, shape);
  std::vector<Value> parts{std::move(source), broadcast_to(filler, shape)};
  limit_size(parts);
  return {parts[0].type, shape, form::Padded{axis, before}, parts};
}

Value Builder::picked(Value source, size_t axis, const Values& positions) {
  Integers shape = source.shape;
  shape.at(axis) = std::ssize(positions);
  if (const int64_t times = repeats(positions)) {
    const Value position =
        apply(Function::kDiv, {coordinate(shape, axis), number(times, DataType::kInt32)},
              DataType::kInt32);
    std::vector<Value> parts{std::move(source), position};
    limit_size(parts);
    return looked_up(parts[0], axis, parts[1], 1U << axis);
  }
  const Value list = table(Array::of(DataType::kInt32, {shape[axis]}, positions));
  std::vector<Value> parts{std::move(source), broadcast_to(along(list, axis, shape.size()), shape)};
  limit_size(parts);
  return looked_up(parts[0], axis, parts[1], varying_axes(parts[1]));
}

Value Builder::checked(Value positions, int64_t extent, std::string message) {
  if (is_float(positions.type)) bad_input("its indices are not integers");
  std::vector<Value> parts{std::move(positions)};
  limit_size(parts);
  const Integers shape = parts[0].shape;
  parts.push_back(broadcast_to(table(Array::zeros(DataType::kInt32, {})), shape));
  if (message.empty()) {
    message = plan.model->sizes
                  ? fmt::format("an index of \"{}\" is out of range", node)
                  : fmt::format("an index of \"{}\" is outside 0 to {}", node, extent - 1);
  }
  plan.faults.push_back({static_cast<StorageId>(plan.storages.size() - 1), std::move(message)});
  return {computed_type(parts[0].type), shape, form::Checked{extent}, parts};
}

Value Builder::checked_from_front(const Value& positions, int64_t extent, std::string message) {
  if (is_float(positions.type)) bad_input("its indices are not integers");
  const Value wide = converted(positions, DataType::kInt64);
  return checked(where(apply(Function::kLess, {wide, whole(0)}), whole(extent), wide), extent,
                 std::move(message));
}

Value Builder::lookup(Value source, size_t axis, const Value& positions) {
  // Even positions that are right by construction: a step that is timed alone reads leftovers.
  const Value last = whole(source.shape.at(axis) - 1);
  std::vector<Value> parts{std::move(source),
                           apply(Function::kBounded, {positions, whole(0), last})};
  limit_size(parts);
  return looked_up(parts[0], axis, parts[1], varying_axes(parts[1]));
}

Value Builder::checked_lookup(Value source, size_t axis, const Value& positions) {
  std::vector<Value> parts{std::move(source), positions};
  limit_size(parts);
  const int64_t extent = parts[0].shape.at(axis);
  return looked_up(parts[0], axis, checked(parts[1], extent), varying_axes(parts[1]));
}

Value Builder::slide(Function combine, Value source, size_t axis, const Sliding& window) {
  Integers shape = source.shape;
  if (shape[axis] == 0) bad_input("its window slides over an empty axis");
  const Dim reach = Dim(window.outputs) * window.stride + Dim(window.taps) * window.dilation;
  plan.most_elements = std::max(plan.most_elements, *(reach + window.pad));
  shape[axis] = window.outputs;
  const DataType type = combine == Function::kMax ? source.type : computed_type(source.type);
  return {type,
          shape,
          form::Window{combine, axis, window},
          {std::move(source), identity_of(combine, type)}};
}

Value Builder::span(Function combine, Value source, size_t axis, const Value& first,
                    const Value& end, const Value& start) {
  Integers shape = source.shape;
  shape.at(axis) = start.shape.at(axis);
  if (shape != start.shape || computed_type(source.type) != computed_type(start.type)) {
    bad_input("{} cannot be combined into {}", shape_text(source.shape), shape_text(start.shape));
  }
  std::vector<Value> parts{std::move(source), broadcast_to(first, shape), broadcast_to(end, shape),
                           start};
  limit_size(parts);
  const form::Span form{combine, axis, varying_axes(parts[1]) | varying_axes(parts[2])};
  return {computed_type(start.type), shape, form, parts};
}

}  // namespace hone::engine
