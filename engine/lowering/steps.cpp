// Turns a value into the parameters of the generic kernel.
#include <fmt/format.h>

#include <algorithm>

#include "common/error.h"
#include "engine/kernels/narrow_floats.h"
#include "engine/lowering/builder.h"
#include "engine/lowering/schedule.h"

namespace hone::engine {
namespace {

constexpr size_t kMostAxes = 8;  // As kernels/expressions.cuh has it.
/// A thread takes several points of an expression no larger than this.
constexpr int kLightTerms = 12;

/// Adds the storages that it reads to `slots`.
std::string expression_text(const Plan& plan, const Value& value, std::vector<StorageId>& slots) {
  if (value.view) {
    const View& view = *value.view;
    value.list_storages(slots);
    return fmt::format("Memory<{}, {}, {}{}{}>",
                       std::ranges::find(slots, view.storage) - slots.begin(),
                       facts_of(plan.storages[view.storage].type).kernel, view.offset,
                       view.strides.empty() ? "" : ", ", fmt::join(view.strides, ", "));
  }
  std::string text = value.form;
  for (const Value& operand : value.operands) text += ", " + expression_text(plan, operand, slots);
  return text + ">";
}

int64_t largest_term(const Value& value) {
  int64_t most = value.size();
  for (const Value& operand : value.operands) most = std::max(most, largest_term(operand));
  return most;
}

float identity_of(std::string_view combine) {
  if (combine == "Max") return -HUGE_VALF;
  if (combine == "Min") return HUGE_VALF;
  return combine == "Mul" ? 1 : 0;
}

DataType type_to_store(const Value& value) {
  return value.stored_as == DataType::kUnknown ? value.type : value.stored_as;
}

}  // namespace

/// That of its largest operand that changes from pass to pass.
Integers Builder::natural_order(const Value& value) const {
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

Value Builder::target_for(const Value& value, bool once, DataType type, const Integers& order) {
  Value target = allocate(once ? StorageKind::kFolded : StorageKind::kScratch, type, value.shape);
  const auto storage = static_cast<StorageId>(plan.storages.size() - 1);
  target.view = {storage, 0, value.shape, dense_strides(value.shape, order)};
  target.type = value.type;
  target.stored_as = type;
  return target;
}

void Builder::add_kernel(const Schedule& schedule, const Value& target, const Value& result,
                         const std::vector<Stage>& stages) {
  if (result.rank() > kMostAxes) bad_input("a tensor has more than {} axes", kMostAxes);
  Step step{.role = result.view ? StepRole::kConversion : StepRole::kOperator,
            .node = node,
            .kernel = schedule.form,
            .blocks = schedule.blocks,
            .block_threads = schedule.block_threads};
  for (const Value* each : {&target, &result}) {
    step.kernel += ", " + expression_text(plan, *each, step.storages);
  }
  for (const Stage& stage : stages) {
    step.kernel += fmt::format(", Stage<{}, {:#x}u, {}>", stage.combine,
                               bits_of_float(identity_of(stage.combine)),
                               expression_text(plan, stage.term, step.storages));
    plan.most_elements = std::max(plan.most_elements, largest_term(stage.term));
  }
  step.kernel += ">";
  plan.most_elements = std::max({plan.most_elements, largest_term(result), schedule.largest_index});
  (is_constant(target) ? plan.preparation : plan.steps).push_back(std::move(step));
}

Value Builder::put(const Value& value, const Value& target) {
  if (value.shape != target.shape) {
    bad_input("{} does not fit a place of {}", shape_text(value.shape), shape_text(target.shape));
  }
  if (value.view == target.view || value.size() == 0) return target;
  const View view = target.view.value_or(View{});
  const Domain domain{value.shape, memory_order(view),
                      facts_of(plan.storages[view.storage].type).bytes};
  const bool is_light = !value.costly && value.terms() <= kLightTerms;
  add_kernel(schedule_points(domain, natural_order(value), is_light), target, value, {});
  return target;
}

Value Builder::copy(const Value& value, DataType type, const Integers& order) {
  return put(value, target_for(value, is_constant(value), type, order));
}

Value Builder::stored(const Value& value) {
  return value.view ? value : copy(value, type_to_store(value), natural_order(value));
}

Value Builder::dense(const Value& value, DataType type) {
  if (value.view && value.view->strides == dense_strides(value.shape) &&
      plan.storages[value.view->storage].type == type &&
      value.view->offset * facts_of(type).bytes % kOperandAlignmentBytes == 0) {
    return value;
  }
  std::vector<StorageId> slots;
  std::string key = expression_text(plan, value, slots);
  key +=
      fmt::format(" {} {} {}", fmt::join(slots, ","), shape_text(value.shape), facts_of(type).name);
  const auto [entry, added] = dense_copies_.try_emplace(key);
  if (added) entry->second = copy(value, type, all_axes(value.rank()));
  return entry->second;
}

Value Builder::cheap(const Value& value) {
  std::vector<StorageId> storages;
  value.list_storages(storages);
  return value.costly || value.terms() > kLightTerms || storages.size() > 4 ? stored(value) : value;
}

Value Builder::statistic(int stage, const Integers& shape) {
  return {.shape = shape, .form = fmt::format("Statistic<{}", stage), .pointwise = false};
}

Value Builder::over_rows(const std::vector<bool>& reduced, const std::vector<Stage>& stages,
                         const Value& result) {
  const Value& first = stages.front().term;
  const DataType type = type_to_store(result);
  const Domain domain{first.shape, natural_order(first), facts_of(type).bytes};
  Value target = target_for(result, is_constant(result) && is_constant(first), type, domain.order);
  add_kernel(schedule_rows(domain, reduced, result.shape != first.shape), target, result, stages);
  return target;
}

}  // namespace hone::engine
