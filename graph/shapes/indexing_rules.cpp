// Operators that pick elements out of a tensor.
#include <algorithm>
#include <numeric>

#include "graph/shapes/rules.h"

namespace hone {
namespace {

struct SliceRange {
  int64_t start = 0;
  Dim count;
};

SliceRange slice_range(Dim extent, Dim start, Dim end, Dim step) {
  if (step == 0) conflict("its step is 0");
  if (!extent.known() || !start.known() || !end.known() || !step.known()) return {};
  if (extent == 0) return {0, 0};
  const auto position = [&](Dim index) { return *index < 0 ? *index + *extent : *index; };
  const bool forwards = *step > 0;
  const int64_t last = forwards ? *extent : *extent - 1;
  const int64_t first = std::clamp<int64_t>(position(start), 0, last);
  const int64_t stop = std::clamp<int64_t>(position(end), forwards ? 0 : -1, last);
  const int64_t distance = forwards ? stop - first : first - stop;
  return {first, distance <= 0 ? 0 : (distance - 1) / std::abs(*step) + 1};
}

Shape slice_bounds(const Call& call, std::string_view attribute, size_t input) {
  if (call.has(input)) return call.dims(input);
  Shape bounds;
  for (const int64_t bound : call.node.integers(attribute)) bounds.push_back(to_dim(bound));
  return bounds;
}

void slice_rule(Call& call) {
  const Shape& source = call.shape(0);
  const Shape starts = slice_bounds(call, "starts", 1), ends = slice_bounds(call, "ends", 2);
  const Shape steps = call.has(4) ? call.dims(4) : Shape(starts.size(), 1);
  Integers leading(starts.size());
  std::iota(leading.begin(), leading.end(), 0);
  const Integers axes = call.list("axes", 3).value_or(leading);
  if (ends.size() != starts.size() || steps.size() != starts.size() ||
      axes.size() != starts.size()) {
    conflict("its starts, ends, axes and steps differ in number");
  }
  Shape shape = source;
  Integers first(source.size(), 0), step(source.size(), 1);
  for (size_t i = 0; i < axes.size(); ++i) {
    const size_t axis = normal_axis(axes[i], source.size());
    const SliceRange range = slice_range(source[axis], starts[i], ends[i], steps[i]);
    shape[axis] = range.count;
    first[axis] = range.start;
    step[axis] = *range.count > 1 ? *steps[i] : 1;
  }
  call.set_shape(shape);
  if (!call.input(0).values || !call.may_fold()) return;
  Integers strides = strides_of(source);
  const int64_t offset =
      std::inner_product(first.begin(), first.end(), strides.begin(), int64_t{0});
  for (size_t axis = 0; axis < strides.size(); ++axis) strides[axis] *= step[axis];
  call.set_values(strided_copy(*call.input(0).values, shape, strides, offset));
}

int64_t checked_index(int64_t index, Dim extent) {
  if (index < -*extent || index >= *extent)
    conflict("index {} is outside 0 to {}", index, *extent - 1);
  return index < 0 ? index + *extent : index;
}

bool can_pick_values(const Call& call) {
  return call.input(0).values && call.input(1).has_values() && call.may_fold();
}

void gather_rule(Call& call) {
  const Shape& source = call.shape(0);
  const size_t axis = normal_axis(call.node.integer("axis", 0), source.size());
  const Shape outer = part(source, 0, axis), inner = part(source, axis + 1, source.size());
  call.set_shape(joined(joined(outer, call.shape(1)), inner));
  if (!can_pick_values(call)) return;
  const Integers indices = call.integers(1);
  const int64_t length = *product(inner);
  Values values;
  for (int64_t row = 0; row < *product(outer); ++row) {
    for (const int64_t index : indices) {
      const int64_t start = (row * *source[axis] + checked_index(index, source[axis])) * length;
      std::copy_n(call.input(0).values->begin() + start, length, std::back_inserter(values));
    }
  }
  call.set_values(std::move(values));
}

void gather_elements_rule(Call& call) {
  const Shape& shape = call.shape(1);
  call.set_shape(shape);
  if (!can_pick_values(call)) return;
  const Shape& source = call.shape(0);
  if (source.size() != shape.size()) conflict("its data and indices differ in rank");
  const size_t along = normal_axis(call.node.integer("axis", 0), source.size());
  const Integers indices = call.integers(1), strides = strides_of(source);
  Values values;
  for (int64_t i = 0; i < std::ssize(indices); ++i) {
    Integers position = coordinates(i, shape);
    position[along] = indices[i];
    int64_t offset = 0;
    for (size_t axis = 0; axis < source.size(); ++axis) {
      offset += checked_index(position[axis], source[axis]) * strides[axis];
    }
    values.push_back((*call.input(0).values)[offset]);
  }
  call.set_values(std::move(values));
}

/// How many axes of the data one row of GatherND's or ScatterND's indices fixes.
size_t index_depth(const Call& call, size_t batch_axes) {
  const Dim depth = call.shape(1, 1).back();
  if (!depth.known()) throw Undetermined();
  if (*depth < 1 || batch_axes + *depth > call.shape(0).size()) {
    conflict("its indices do not fit its data");
  }
  return *depth;
}

/// Where each indexed block starts in the data.
Integers block_offsets(const Call& call, size_t depth) {
  const Shape& source = call.shape(0);
  const Integers indices = call.integers(1), strides = strides_of(source);
  Integers offsets(indices.size() / depth);
  for (size_t i = 0; i < indices.size(); ++i) {
    offsets[i / depth] += checked_index(indices[i], source[i % depth]) * strides[i % depth];
  }
  return offsets;
}

void gather_nd_rule(Call& call) {
  const Shape& source = call.shape(0, 1);
  const Shape& indices = call.shape(1, 1);
  const size_t batch_axes = normal_axis(call.node.integer("batch_dims", 0), source.size());
  const size_t depth = index_depth(call, batch_axes);
  const Shape block = part(source, batch_axes + depth, source.size());
  call.set_shape(joined(part(indices, 0, indices.size() - 1), block));
  if (batch_axes != 0 || !can_pick_values(call)) return;
  Values values;
  for (const int64_t offset : block_offsets(call, depth)) {
    std::copy_n(call.input(0).values->begin() + offset, *product(block),
                std::back_inserter(values));
  }
  call.set_values(std::move(values));
}

void scatter_nd_rule(Call& call) {
  const Shape& shape = call.shape(0);
  call.set_shape(shape);
  const auto& updates = call.input(2).values;
  if (!can_pick_values(call) || !updates || call.node.text("reduction", "none") != "none") return;
  const size_t depth = index_depth(call, 0);
  const int64_t length = *product(part(shape, depth, shape.size()));
  const Integers offsets = block_offsets(call, depth);
  if (std::ssize(*updates) != std::ssize(offsets) * length) conflict("its updates do not fit");
  Values values = *call.input(0).values;
  for (int64_t i = 0; i < std::ssize(offsets); ++i) {
    std::copy_n(updates->begin() + i * length, length, values.begin() + offsets[i]);
  }
  call.set_values(std::move(values));
}

Integers non_zero_offsets(const Values& values) {
  Integers offsets;
  for (int64_t i = 0; i < std::ssize(values); ++i) {
    if (values[i] != 0) offsets.push_back(i);
  }
  return offsets;
}

void non_zero_rule(Call& call) {
  call.set_type(DataType::kInt64);
  const Shape source = call.shape(0).empty() ? Shape{1} : call.shape(0);
  call.set_shape({std::ssize(source), Dim()});
  const Integers offsets = non_zero_offsets(call.values(0));
  call.set_shape({std::ssize(source), std::ssize(offsets)});
  if (!call.may_fold()) return;
  Values values(source.size() * offsets.size());
  for (size_t i = 0; i < offsets.size(); ++i) {
    const Integers position = coordinates(offsets[i], source);
    for (size_t axis = 0; axis < source.size(); ++axis)
      values[axis * offsets.size() + i] = position[axis];
  }
  call.set_values(std::move(values));
}

void compress_rule(Call& call) {
  const bool flat = call.node.find("axis") == nullptr;
  Shape shape = flat ? Shape(1) : call.shape(0);
  const bool known = call.input(1).has_values();
  shape[normal_axis(call.node.integer("axis", 0), shape.size())] =
      known ? Dim(std::ssize(non_zero_offsets(call.values(1)))) : Dim();
  call.set_shape(shape);
}

void top_k_rule(Call& call) {
  call.set_type(DataType::kInt64, 1);
  Shape shape = call.shape(0);
  shape[normal_axis(call.node.integer("axis", -1), shape.size())] =
      call.has(1) ? to_dim(call.scalar(1)) : Dim(call.node.integer("k", 1));
  call.set_shape(shape, 0);
  call.set_shape(shape, 1);
}

void unique_rule(Call& call) {
  for (size_t i = 1; i < call.outputs.size(); ++i) {
    call.set_type(DataType::kInt64, i);
    call.set_shape({Dim()}, i);
  }
  Shape shape = call.node.find("axis") == nullptr ? Shape(1) : call.shape(0);
  shape[normal_axis(call.node.integer("axis", 0), shape.size())] = Dim();
  call.set_shape(shape);
}

void non_max_suppression_rule(Call& call) {
  call.set_type(DataType::kInt64);
  call.set_shape({Dim(), 3});
}

// The engine writes these in place of what selects by its data.

void count_below_shape_rule(Call& call) {
  call.set_type(DataType::kInt64);
  call.set_shape(call.shape(1));
}

void suppress_shape_rule(Call& call) {
  call.set_type(DataType::kInt64);
  call.set_shape(joined(part(call.shape(1, 3), 0, 2), {call.node.integer("most", 0)}));
}

}  // namespace

void add_indexing_rules(RuleTable& table) {
  table.add({"Slice", "DynamicSlice"}, slice_rule);
  table.add("Gather", gather_rule);
  table.add("GatherElements", gather_elements_rule);
  table.add("GatherND", gather_nd_rule);
  table.add("ScatterND", scatter_nd_rule);
  table.add("NonZero", non_zero_rule);
  table.add("Compress", compress_rule);
  table.add("TopK", top_k_rule);
  table.add("Unique", unique_rule);
  table.add("NonMaxSuppression", non_max_suppression_rule);
  table.add("hone.CountBelow", count_below_shape_rule);
  table.add("hone.Suppress", suppress_shape_rule);
  table.add({"hone.Counted", "hone.FaultIf"}, same_shape_rule);
}

}  // namespace hone
