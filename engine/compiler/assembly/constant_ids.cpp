#include "engine/compiler/assembly/constant_ids.h"

#include <fmt/format.h>

#include "engine/compiler/codegen/kernel_text.h"

namespace hone::engine {

ConstantIds::ConstantIds(const std::vector<const Plan*>& plans) {
  for (const Plan* plan : plans) add(*plan);
  by_recipe_.clear();
}

void ConstantIds::name(const Plan& plan, StorageId storage, std::string recipe) {
  const auto [entry, added] = by_recipe_.try_emplace(std::move(recipe), firsts_.size());
  if (added) firsts_.emplace_back(&plan, storage);
  ids_[&plan][storage] = entry->second;
}

void ConstantIds::add(const Plan& plan) {
  ids_[&plan].assign(plan.storages.size(), -1);
  std::vector<bool> is_computed(plan.storages.size());
  for (const Step& step : plan.preparation) is_computed[step.storages.front()] = true;
  const auto form_of = [&](StorageId id) {
    const Storage& storage = plan.storages[id];
    return fmt::format("{} {} {} {} ", static_cast<int>(storage.kind), facts_of(storage.type).name,
                       storage.elements, storage.tensor);
  };
  for (StorageId id = 0; id < std::ssize(plan.storages); ++id) {
    if (!plan.storages[id].is_constant() || is_computed[id]) continue;
    name(plan, id, form_of(id) + plan.storages[id].table.bytes);
  }
  // One step writes the whole of each.
  for (const Step& step : plan.preparation) {
    std::string recipe = form_of(step.storages.front()) + kernel_text(plan, step);
    for (const auto& [id, offset] : plan.slots_of(step.assignments.at(0))) {
      recipe += fmt::format(" {}+{}", of(plan, id), offset);
    }
    name(plan, step.storages.front(), std::move(recipe));
  }
}

std::string ConstantIds::key_of(const Plan& plan, const LayerCall& call) const {
  const auto view_text = [&](const View& view) {
    return fmt::format("[{}+{} {} {}]", view.storage < 0 ? -1 : of(plan, view.storage), view.offset,
                       fmt::join(view.shape, "x"), fmt::join(view.strides, ","));
  };
  const auto named = [&](const std::string& name) {
    const auto found = call.parameters.find(name);
    return found == call.parameters.end() ? "[]" : view_text(found->second);
  };
  const TaskNode& node = call.layer->binding;
  std::string key = std::string(call.layer->workload.op().name()) + view_text(call.weights);
  for (const Parameter& each : call.layer->workload.signature().parameters) {
    if (each.role != ParameterRole::kConstant) continue;
    key += fmt::format(" {} {} {}", each.name, static_cast<int>(each.type),
                       fmt::join(each.shape, "x"));
  }
  for (const Fold* fold : {&node.weights_factor, &node.bias, &node.scale, &node.sum_scale}) {
    key += ';';
    for (const auto& [op, tensor, number] : *fold) {
      key += fmt::format("{}{}{} ", to_text(op), named(tensor), number);
    }
  }
  for (const BoundTensor* operand : {&node.input, &node.weights, &node.output, &node.residual}) {
    key += named(operand->scale) + named(operand->zero_point);
  }
  for (const LayerCall& part : call.parts) key += fmt::format("({})", key_of(plan, part));
  return key;
}

}  // namespace hone::engine
