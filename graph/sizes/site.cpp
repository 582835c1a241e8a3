#include "graph/sizes/site.h"

#include <algorithm>

namespace hone::sizes {

Axes full_axes(const Integers& extents) {
  Axes axes;
  for (const int64_t extent : extents) axes.push_back(Axis({Run::full(extent)}));
  return axes;
}

Operand Padder::data(TensorId id) {
  const Facts& known = facts[id];
  Operand operand = known.operand;
  if (known.values.empty()) return operand;
  TensorIds parts;
  if (std::ranges::all_of(known.values, &Size::is_whole)) {
    for (const Size& value : known.values) parts.push_back(write.reshape(write.size(value), {1}));
    const TensorId all =
        parts.size() == 1 ? parts[0] : write.add("Concat", parts, {with_integer("axis", 0)});
    operand.id = write.cast(write.reshape(all, tops_of(operand.axes)), operand.type);
    return operand;
  }
  // A pass is given only integers, so it computes fractions as the model does.
  const Node& producer = model.nodes[model.tensors[id].producer];
  for (const TensorId input : producer.inputs) {
    parts.push_back(input == kAbsent ? kAbsent : data(input).id);
  }
  operand.id = write.add_like(producer, parts);
  return operand;
}

Site::Site(Padder& pass, const Node& called)
    : node(called), write(pass.write), padder(pass), requests_before_(pass.write.requests()) {}

Integers Site::tops(size_t output) const {
  const TensorInfo& result = padder.shaped.info(node.output(output));
  if (!result.has_shape()) throw Unproven("it lacks an output", Unproven::kEverySize);
  return extents_of(*result.shape);
}

size_t Site::axis(int64_t fallback, size_t rank) const {
  return normal_axis(node.integer("axis", fallback), rank);
}

Operand& Site::operand(size_t slot) {
  if (!has(slot)) conflict("it lacks its input {}", slot + 1);
  if (!operands_.contains(slot)) operands_[slot] = padder.data(node.input(slot));
  return operands_[slot];
}

std::vector<Size> Site::sizes(size_t slot) {
  if (!has(slot)) conflict("it lacks its input {}", slot + 1);
  const Facts& known = padder.facts[node.input(slot)];
  if (known.is_rewritten || known.operand.is_padded() || !info(slot).has_values()) {
    throw Unproven(fmt::format("its input {} is not plain arithmetic on sizes", slot + 1),
                   Unproven::kEverySize);
  }
  shaping_.insert(slot);
  if (!known.values.empty()) return known.values;
  return {info(slot).values->begin(), info(slot).values->end()};
}

std::vector<Size> Site::sizes(std::string_view attribute, size_t slot) {
  if (has(slot)) return sizes(slot);
  std::vector<Size> values;
  for (const int64_t value : node.integers(attribute)) values.emplace_back(value);
  return values;
}

Integers Site::constants(std::string_view attribute, size_t slot) {
  Integers values;
  for (const Size& value : sizes(attribute, slot)) {
    if (!value.is_constant()) {
      throw Unproven(fmt::format("its input {} follows the sizes", slot + 1), Unproven::kEverySize,
                     value.variables());
    }
    values.push_back(*to_dim(value.top()));
  }
  return values;
}

void Site::require_equal(const Size& left, const Size& right) {
  const Size excess = left - right;
  if (excess.is(0)) return;
  if (excess.top() != 0) throw Unproven("its extents are fixed in the model", Unproven::kEverySize);
  const auto is_known = [&](const Requirement& other) {
    return other.excess.variables() == excess.variables() && other.excess == excess;
  };
  if (std::ranges::none_of(padder.requirements, is_known)) {
    padder.requirements.push_back({excess, node.label()});
  }
}

Axis Site::unify(const std::vector<std::pair<Operand*, size_t>>& places, bool broadcasts) {
  std::optional<Axis> common;
  bool lie_alike = true;
  for (const auto& [x, axis] : places) {
    if (broadcasts && x->axes[axis].runs.empty()) continue;
    const std::optional<Axis> both = common ? combined(*common, x->axes[axis]) : x->axes[axis];
    lie_alike = lie_alike && both;
    if (both) common = both;
  }
  if (lie_alike) return common.value_or(Axis());
  const Size live = common->live();
  for (const auto& [x, axis] : places) {
    if (broadcasts && x->axes[axis].runs.empty()) continue;
    *x = write.compacted(*x, axis);
    const Size own = x->axes[axis].live();
    const Size stretches = Size::map({own, live}, [&](auto extents) {
      return broadcasts && extents[0] != extents[1] && std::min(extents[0], extents[1]) == 1;
    });
    if (!stretches.is(0)) {
      throw Unproven("it broadcasts at some sizes only", Unproven::kHalves, stretches.variables());
    }
    require_equal(own, live);
  }
  return Axis::of(live);
}

Axes Site::broadcast(const std::vector<Operand*>& operands, size_t ignored) {
  size_t rank = ignored;
  for (const Operand* x : operands) rank = std::max(rank, x->rank());
  Axes axes;
  for (size_t from_end = rank; from_end > ignored; --from_end) {
    std::vector<std::pair<Operand*, size_t>> places;
    for (Operand* x : operands) {
      if (x->rank() >= from_end) places.emplace_back(x, x->rank() - from_end);
    }
    axes.push_back(unify(places, true));
  }
  return axes;
}

void Site::require_full(const Axis& axis) const {
  if (!axis.is_padded()) return;
  throw Unproven("it works along an axis that varies", Unproven::kEverySize, axis.variables());
}

void Site::keep(Axes axes, size_t output) { results_[output] = std::move(axes); }

void Site::replace(const Operand& result) {
  results_[0] = result.axes;
  replacement_ = result.id;
}

void Site::describe(TensorId id, Axes axes, bool is_rewritten) {
  const TensorInfo& info = padder.shaped.info(id);
  if (tops_of(axes) != extents_of(*info.shape)) {
    throw Unproven("its extents are fixed in the model", Unproven::kEverySize);
  }
  for (Axis& axis : axes) {
    for (const Run& run : axis.runs) {
      if (!run.is_padded() || (run.live.least() >= 1 && run.live.most() == run.top)) continue;
      throw Unproven("its result is empty at some sizes, or shrinks as they grow",
                     Unproven::kHalves, run.live.variables());
    }
    if (!is_rewritten && info.uniform_value()) axis = axis.with(Padding::kLevel);
  }
  Facts& known = padder.facts[id] = {{id, info.type, std::move(axes)}, {}, is_rewritten};
  if (known.operand.is_padded() && product(*info.shape) == 0) {
    throw Unproven("its result is empty", Unproven::kEverySize);
  }
}

void Site::finish(const std::vector<bool>& needed) {
  Node written = node;
  bool is_rewritten = false;
  for (size_t slot = 0; slot < node.inputs.size(); ++slot) {
    if (!has(slot) || shaping_.contains(slot)) continue;
    const Facts& known = padder.facts[node.input(slot)];
    if (known.operand.is_padded() && !operands_.contains(slot)) {
      throw Unproven(fmt::format("its input {} varies", slot + 1), Unproven::kEverySize,
                     flattened(known.operand.axes).variables());
    }
    written.inputs[slot] = operand(slot).id;
    is_rewritten |= known.is_rewritten;
  }
  is_rewritten |= write.requests() != requests_before_;
  for (size_t output = 0; output < node.outputs.size(); ++output) {
    const TensorId id = node.outputs[output];
    if (id == kAbsent || !needed[id]) continue;
    if (!results_.contains(output)) {
      throw Unproven(fmt::format("its output {} is read", output + 1), Unproven::kEverySize);
    }
    describe(id, results_[output], is_rewritten);
  }
  if (replacement_ != kAbsent) {
    written = {.name = node.name,
               .op = "Identity",
               .opset = kExpansionOpset,
               .inputs = {replacement_},
               .outputs = {node.output(0)}};
  }
  write.adopt(std::move(written));
}

}  // namespace hone::sizes
