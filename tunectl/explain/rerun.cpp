#include "tunectl/explain/rerun.h"

#include <future>

#include "common/error.h"
#include "worker/pipeline.h"

namespace hone {
namespace {

LocalDevice local_device_named(const std::string& name) {
  std::vector<LocalDevice> at_hand = choose_devices("");
  at_hand.push_back(local_cpu());
  for (const LocalDevice& local : at_hand) {
    if (device_name(local.device) == name) return local;
  }
  fail(ErrorKind::kUnavailable, "the trial ran on {}, which this machine does not have", name);
}

}  // namespace

TrialResult run_again(const Catalogue& catalogue, const Record& trial, Recipe recipe) {
  TrialResult result;
  std::promise<std::optional<std::string>> fault;
  const Callbacks callbacks{
      .on_result = [&](const Measurement& measurement) { result = measurement.result; },
      .on_done =
          [&](Ending ending, const std::string& message) {
            fault.set_value(ending == Ending::kComplete ? std::nullopt : std::optional(message));
          }};
  Pipeline pipeline(
      {.catalogue = catalogue, .devices = {local_device_named(trial.key.device)}, .compilers = 1});
  // A baseline's recipe computes less than its task's workload.
  const Workload own = catalogue.operators.parse(recipe.workload);
  const TrialSetting setting{.workload = own == trial.key.workload ? trial.key.workload : own,
                             .timing = {.cache = trial.key.cache}};
  std::future<std::optional<std::string>> ended = fault.get_future();
  pipeline.submit_recipe(setting, std::move(recipe), callbacks);
  if (const std::optional<std::string> message = ended.get()) {
    fail(ErrorKind::kFailed, "trial {} could not be run: {}", trial.id, *message);
  }
  return result;
}

}  // namespace hone
