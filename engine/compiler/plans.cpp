#include "engine/compiler/plans.h"

#include <fmt/format.h>

#include "common/parallel.h"
#include "engine/compiler/compiler.h"
#include "graph/import.h"
#include "graph/sizes/buckets.h"

namespace hone::engine {

struct Plans::Planned {
  template <class... Arguments>
  explicit Planned(Arguments&... arguments) : model(arguments...), plan(make_plan(model)) {}

  Model model;
  Plan plan;
};

Plans::Plans(const std::filesystem::path& file, const ModelOptions& options, bool coarse)
    : Plans(file, read_source(file), options, coarse) {}

Plans::Plans(const std::filesystem::path& file, std::string_view source,
             const ModelOptions& options, bool coarse) {
  if (options.import.has_ranges() || options.import.batches.size() > 1) {
    plan_buckets(Model(file, source, options, Model::Unshaped()), options, coarse);
  } else {
    owned_.push_back(std::make_shared<Planned>(file, source, options));
  }
  for (const std::shared_ptr<Planned>& each : owned_) {
    plans_.push_back(&each->plan);
    const bool is_ranged = each->model.sizes && !each->model.sizes->box.empty();
    for (const Workload& workload : each->plan.workloads()) workloads_.add(workload, is_ranged);
    for (const Fusion& fusion : each->model.fused.fusions) {
      fusion_workloads_.add(fusion.layer.workload, is_ranged);
    }
  }
  workloads_.group();
  fusion_workloads_.group();
  for (const std::string& notice : model().notices) {
    if (std::ranges::count(notices_, notice) == 0) notices_.push_back(notice);
  }
}

void Plans::take_fusions(const RecordTimes& records, const Device& device) {
  const auto saved = [&](const Fusion& fusion) { return saved_us(fusion, records, device); };
  in_parallel(owned_.size(), [&](size_t i) {
    Planned& each = *owned_[i];
    if (hone::take_fusions(each.model.fused, saved)) each.plan = make_plan(each.model);
  });
}

void Plans::plan_buckets(const Model& unshaped, const ModelOptions& options, bool coarse) {
  sizes::Buckets buckets = sizes::make_buckets(
      unshaped.graph, options.import,
      {unshaped.outputs, options.outputs.empty(), options.data_shapes, coarse},
      [&](std::unique_ptr<sizes::Bucket> bucket) {
        return std::any(std::make_shared<Planned>(unshaped, *bucket, options.import));
      });
  for (const std::any& result : buckets.results) {
    owned_.push_back(std::any_cast<std::shared_ptr<Planned>>(result));
  }
  notices_ = std::move(buckets.notices);
  for (const Port& port : owned_.back()->plan.inputs) {
    input_shapes_.push_back(fmt::to_string(fmt::join(buckets.input_shapes[port.name], " or ")));
  }
}

}  // namespace hone::engine
