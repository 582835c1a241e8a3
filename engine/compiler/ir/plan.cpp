#include "engine/compiler/ir/plan.h"

#include <algorithm>
#include <tuple>

namespace hone::engine {

std::string_view to_text(StepRole role) {
  return std::array{"layer", "operator", "conversion"}.at(static_cast<size_t>(role));
}

std::vector<StorageId> Assignment::storages() const {
  std::vector<StorageId> found;
  target.list_storages(found);
  result.list_storages(found);
  for (const Stage& stage : stages) stage.term.list_storages(found);
  return found;
}

int64_t Step::blocks() const {
  int64_t count = 0;
  for (const Assignment& assignment : assignments) count += assignment.schedule.blocks;
  return count;
}

std::vector<Workload> Plan::workloads() const {
  std::vector<Workload> found;
  for (const Step& step : steps) {
    if (step.role == StepRole::kLayer &&
        std::ranges::count(found, step.call.layer->workload) == 0) {
      found.push_back(step.call.layer->workload);
    }
  }
  return found;
}

int64_t Plan::moved_bytes(const Step& step) const {
  int64_t bytes = 0;
  for (const Assignment& assignment : step.assignments) {
    std::map<StorageId, int64_t> touched;
    const auto include = [&](const View& view) {
      int64_t elements = 1;
      for (size_t axis = 0; axis < view.shape.size(); ++axis) {
        if (view.strides[axis] != 0) elements *= view.shape[axis];
      }
      touched[view.storage] = std::max(touched[view.storage], elements);
    };
    assignment.target.for_each_view(include);
    assignment.result.for_each_view(include);
    for (const Stage& stage : assignment.stages) stage.term.for_each_view(include);
    for (const auto& [id, elements] : touched) {
      // A table of constants is mostly looked up, and not read whole.
      const int64_t most =
          storages[id].is_constant() ? assignment.target.size() : storages[id].elements;
      bytes += std::min(elements, most) * facts_of(storages[id].type).bytes;
    }
  }
  return bytes;
}

std::vector<Slot> Plan::slots_of(const Assignment& assignment) const {
  std::vector<Slot> slots;
  for (const StorageId id : assignment.storages()) slots.push_back({id, storages[id].elements});
  const auto include = [&](const View& view) {
    int64_t& offset = std::ranges::find(slots, view.storage, &Slot::storage)->offset;
    const int64_t aligned = kOperandAlignmentBytes / facts_of(storages[view.storage].type).bytes;
    offset = std::min(offset, view.offset) / aligned * aligned;
  };
  assignment.target.for_each_view(include);
  assignment.result.for_each_view(include);
  for (const Stage& stage : assignment.stages) stage.term.for_each_view(include);
  return slots;
}

DataType data_type(ElementType type) {
  using enum DataType;
  return std::array{kFloat, kFloat16, kBfloat16, kInt8, kUint8, kInt32}.at(
      static_cast<size_t>(type));
}

}  // namespace hone::engine
