#include "engine/compiler/passes/refresh_constants.h"

#include <algorithm>

#include "common/error.h"
#include "engine/compiler/passes/constants_as_arguments.h"
#include "engine/compiler/passes/merge_conversions.h"

namespace hone::engine {
namespace {

/// Of its layers' constants. It bounds the memory for those that must be rearranged or packed.
constexpr int64_t kStageBytes = int64_t{256} << 20;

class Refreshing {
 public:
  explicit Refreshing(Plan& plan) : plan_(plan), build_(plan) {}

  void run() {
    std::vector<Step> steps = std::exchange(plan_.steps, {});
    for (Step& step : steps) {
      if (step.role == StepRole::kLayer) add_constants_as_arguments(build_, step);
    }
    take_makers();
    for (const Port& port : plan_.outputs) add_output(port);
    for (Step& step : steps) {
      if (stage_bytes_ > kStageBytes) end_stage();
      for (const StorageId id : step.storages) {
        need(id);
        if (step.role == StepRole::kLayer && changes_[id])
          stage_bytes_ += plan_.storages[id].bytes();
      }
      readers_.push_back(std::move(step));
    }
    end_stage();
  }

 private:
  /// Out of the preparation, those that depend on weights.
  void take_makers() {
    for (const Storage& each : plan_.storages)
      changes_.push_back(each.kind == StorageKind::kWeights);
    for (Step& step : std::exchange(plan_.preparation, {})) {
      if (std::ranges::none_of(step.storages, [&](StorageId id) { return changes_[id]; })) {
        plan_.preparation.push_back(std::move(step));
        continue;
      }
      const StorageId made = step.storages.front();
      changes_[made] = true;
      plan_.storages[made].kind = StorageKind::kScratch;
      // As such they share launches.
      if (step.assignments.front().stages.empty()) step.role = StepRole::kConversion;
      makers_.emplace(made, std::move(step));
    }
  }

  void add_output(const Port& port) {
    StorageKind& kind = plan_.storages[port.storage].kind;
    if (kind == StorageKind::kWeights)
      bad_input("the output \"{}\" is a borrowed weight", port.name);
    if (changes_[port.storage]) kind = StorageKind::kOutput;
    need(port.storage);
  }

  void need(StorageId id) {
    auto maker = makers_.extract(id);
    if (!maker) return;
    for (const StorageId operand : maker.mapped().storages) need(operand);
    refreshes_.push_back(std::move(maker.mapped()));
  }

  void end_stage() {
    std::ranges::move(merge_conversions(std::exchange(refreshes_, {})),
                      std::back_inserter(plan_.steps));
    build_.node = "fence";
    build_.put(number(0, DataType::kFloat, {1}),
               build_.allocate(StorageKind::kScratch, DataType::kFloat, {1}));
    plan_.steps.back().is_fence = true;
    std::ranges::move(readers_, std::back_inserter(plan_.steps));
    readers_.clear();
    stage_bytes_ = 0;
  }

  Plan& plan_;
  Builder build_;
  std::vector<bool> changes_;         ///< By storage: it is a weight, or follows from one.
  std::map<StorageId, Step> makers_;  ///< That no stage has yet.
  std::vector<Step> refreshes_, readers_;
  int64_t stage_bytes_ = 0;
};

}  // namespace

void refresh_constants(Plan& plan) { Refreshing(plan).run(); }

}  // namespace hone::engine
