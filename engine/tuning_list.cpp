#include "engine/tuning_list.h"

#include <set>
#include <tuple>

namespace hone::engine {

std::vector<ListedLayer> layers_to_tune(const Plans& plans, DeviceKind device,
                                        const std::function<bool(const Workload&)>& wanted) {
  std::vector<ListedLayer> listed;
  std::set<std::tuple<std::string, std::string, bool>> seen;
  const auto add = [&](const Layer& layer, const sizes::RangeGrouper& ranges, bool is_fusion) {
    if (!wanted(layer.workload)) return;
    const std::string range = to_text(ranges.range_of(layer.workload));
    if (seen.emplace(layer.binding.name, range, is_fusion).second)
      listed.push_back({layer.binding.name, range, is_fusion});
  };
  for (const Plan* plan : plans.all()) {
    std::set<NodeId> needed;
    for (const Step& step : plan->steps) {
      if (step.role != StepRole::kLayer) continue;
      add(*step.call.layer, plans.workloads(), false);
      needed.insert(step.call.layer->node);
    }
    for (const Fusion& fusion : plan->model->fused.fusions) {
      if (device == DeviceKind::kCpu || !needed.contains(fusion.layer.node)) continue;
      add(fusion.layer, plans.fusion_workloads(), true);
    }
  }
  return listed;
}

}  // namespace hone::engine
