#include "engine/compiler/passes/merge_conversions.h"

#include <algorithm>
#include <set>

namespace hone::engine {
namespace {

/// A result that is made earlier holds its memory for longer.
constexpr size_t kMostStepsMoved = 8;
constexpr int64_t kMostMergedBlocks = 1 << 20;

bool go_together(const Step& first, const Step& second, const std::set<std::string>& layers) {
  if (first.role != second.role || first.role == StepRole::kLayer) return false;
  return first.role == StepRole::kConversion ||
         (first.node == second.node && layers.contains(first.node));
}

void absorb(Step& first, const Step& second) {
  first.assignments.insert(first.assignments.end(), second.assignments.begin(),
                           second.assignments.end());
  first.storages.insert(first.storages.end(), second.storages.begin(), second.storages.end());
  if (second.node != first.node) first.node += ", " + second.node;
}

}  // namespace

std::vector<Step> merge_conversions(std::vector<Step> steps) {
  std::set<std::string> layers;  // The other steps with such a name store that layer's operands.
  for (const Step& step : steps) {
    if (step.role == StepRole::kLayer) layers.insert(step.node);
  }
  std::vector<Step> merged;
  std::map<StorageId, size_t> ready_at;  // The first step that may read it.
  for (Step& step : steps) {
    const std::vector written(step.storages.begin(), step.storages.begin() + step.results);
    size_t place = merged.size() - std::min(merged.size(), kMostStepsMoved);
    for (const StorageId id : step.storages) place = std::max(place, ready_at[id]);
    const auto has_room = [&](const Step& host) {
      return go_together(host, step, layers) &&
             host.storages.size() + step.storages.size() <= kGenericSlots &&
             host.blocks() + step.blocks() <= kMostMergedBlocks;
    };
    while (place < merged.size() && !has_room(merged[place])) ++place;
    if (place < merged.size()) {
      absorb(merged[place], step);
    } else {
      merged.push_back(std::move(step));
    }
    for (const StorageId id : written) ready_at[id] = place + 1;
  }
  return merged;
}

}  // namespace hone::engine
