#include "engine/compiler/lowering/step_builder.h"

#include <algorithm>

#include "common/error.h"

namespace hone::engine {
namespace {

constexpr size_t kMostAxes = 8;  // As kernels/expressions.cuh has it.
/// A thread takes several points of an expression no larger than this.
constexpr int kLightTerms = 12;

int64_t longest_axis(const Value& value) {
  int64_t most = value.shape.empty() ? 1 : std::ranges::max(value.shape);
  for (const Value& operand : value.operands) most = std::max(most, longest_axis(operand));
  return most;
}

DataType type_to_store(const Value& value) {
  return value.stored_as == DataType::kUnknown ? value.type : value.stored_as;
}

}  // namespace

Value StepBuilder::allocate(StorageKind kind, DataType type, const Integers& shape) {
  const Storage storage{kind, type, element_count(shape)};
  if (storage.bytes() > kMaxElements) bad_input("a tensor of {} is too large", shape_text(shape));
  plan.most_elements = std::max(plan.most_elements, storage.elements);
  plan.storages.push_back(storage);
  const auto id = static_cast<StorageId>(plan.storages.size() - 1);
  return {type, shape, View{id, 0, shape, dense_strides(shape)}};
}

Value StepBuilder::table(Array array) {
  Value value = allocate(StorageKind::kTable, array.type, array.shape);
  plan.storages.back().table = std::move(array);
  return value;
}

bool StepBuilder::is_constant(const Value& value) const {
  bool constant = true;
  value.for_each_view(
      [&](const View& view) { constant = constant && plan.storages[view.storage].is_constant(); });
  return constant;
}

/// That of its largest operand that changes from pass to pass.
Integers StepBuilder::natural_order(const Value& value) const {
  Integers order = all_axes(value.rank());
  std::pair<bool, int64_t> best{false, 0};
  value.for_each_view([&](const View& view) {
    std::pair<bool, int64_t> weight{!plan.storages[view.storage].is_constant(), 1};
    for (size_t axis = 0; axis < view.shape.size(); ++axis) {
      if (view.strides[axis] != 0) weight.second *= view.shape[axis];
    }
    if (weight <= best) return;
    best = weight;
    order = memory_order(view);
  });
  return order;
}

Value StepBuilder::target_for(const Value& value, bool once, DataType type, const Integers& order) {
  Value target = allocate(once ? StorageKind::kFolded : StorageKind::kScratch, type, value.shape);
  std::get<View>(target.form).strides = dense_strides(value.shape, order);
  target.type = value.type;
  target.stored_as = type;
  return target;
}

void StepBuilder::add_step(Assignment assignment) {
  const Value& result = assignment.result;
  if (result.rank() > kMostAxes) bad_input("a tensor has more than {} axes", kMostAxes);
  int64_t& most = plan.most_elements;
  most = std::max({most, longest_axis(result), assignment.schedule.largest_index});
  for (const Stage& stage : assignment.stages) most = std::max(most, longest_axis(stage.term));
  Step& step = (is_constant(assignment.target) ? plan.preparation : plan.steps).emplace_back();
  step.role = result.view() != nullptr ? StepRole::kConversion : StepRole::kOperator;
  step.node = node;
  step.storages = assignment.storages();
  step.assignments.push_back(std::move(assignment));
}

Value StepBuilder::put(const Value& value, const Value& target) {
  if (value.shape != target.shape) {
    bad_input("{} does not fit a place of {}", shape_text(value.shape), shape_text(target.shape));
  }
  if (value.form == target.form || value.size() == 0) return target;
  const View& view = *target.view();
  const Domain domain{value.shape, memory_order(view),
                      facts_of(plan.storages[view.storage].type).bytes};
  const bool is_light = !value.is_costly() && value.terms() <= kLightTerms;
  add_step({target, value, {}, schedule_points(domain, natural_order(value), is_light)});
  return target;
}

void StepBuilder::put_shifted(Value value, const Value& whole, size_t axis, const Value& distance) {
  if (!std::ranges::equal(value.shape, whole.shape, std::less_equal()) || !distance.is_leaf()) {
    bad_input("{} does not fit a place of {}", shape_text(value.shape), shape_text(whole.shape));
  }
  std::vector<StorageId> storages;
  value.list_storages(storages);
  if (storages.size() + 2 > kGenericSlots) value = stored(value);
  const View& place = *whole.view();
  const Value target{whole.type,
                     value.shape,
                     form::Shifted{axis, whole.shape[axis] - value.shape[axis]},
                     {whole, distance}};
  const Domain domain{value.shape, all_axes(value.rank()),
                      facts_of(plan.storages[place.storage].type).bytes};
  add_step({target, value, {}, schedule_points(domain, natural_order(value), false)});
  // So a layer's keys and values share a launch.
  plan.steps.back().role = StepRole::kConversion;
}

Value StepBuilder::copy(const Value& value, DataType type, const Integers& order) {
  return put(value, target_for(value, is_constant(value), type, order));
}

Value StepBuilder::stored(const Value& value) {
  return value.view() != nullptr ? value : copy(value, type_to_store(value), natural_order(value));
}

Value StepBuilder::dense(const Value& value, DataType type) {
  const View* const view = value.view();
  if (view != nullptr && view->strides == dense_strides(value.shape) &&
      plan.storages[view->storage].type == type &&
      view->offset * facts_of(type).bytes % kOperandAlignmentBytes == 0) {
    return value;
  }
  std::vector<StorageId> read;
  value.list_storages(read);
  auto& copies = dense_copies_[read];
  for (const auto& [original, copied] : copies) {
    if (original == value && copied.stored_as == type) return copied;
  }
  return copies.emplace_back(value, copy(value, type, all_axes(value.rank()))).second;
}

Value StepBuilder::cheap(const Value& value) {
  std::vector<StorageId> storages;
  value.list_storages(storages);
  return value.is_costly() || value.terms() > kLightTerms || storages.size() > 4 ? stored(value)
                                                                                 : value;
}

Value StepBuilder::by_blocks(const Value& value, int64_t blocks, int64_t threads) {
  Value target = target_for(value, is_constant(value), value.type, all_axes(value.rank()));
  add_step({target, value, {}, {.blocks = blocks, .block_threads = threads}});
  return target;
}

Value StepBuilder::over_rows(const std::vector<bool>& reduced, const std::vector<Stage>& stages,
                             const Value& result) {
  const Value& first = stages.front().term;
  const DataType type = type_to_store(result);
  const Domain domain{first.shape, natural_order(first), facts_of(type).bytes};
  Value target = target_for(result, is_constant(result) && is_constant(first), type, domain.order);
  add_step({target, result, stages, schedule_rows(domain, reduced, result.shape != first.shape)});
  return target;
}

}  // namespace hone::engine
