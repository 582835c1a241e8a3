#include "tunectl/run/planned_model.h"

#include <fmt/format.h>
#include <unistd.h>

#include <csignal>

#include "common/text.h"
#include "engine/target.h"
#include "engine/tuning_list.h"
#include "graph/limits.h"
#include "graph/sources/lists.h"
#include "runtime/child_process.h"

namespace hone {
namespace {

engine::ModelOptions options_for_model(const SourceOptions& source, const RunFlags& flags,
                                       const NamedArrays& data) {
  engine::ModelOptions options{source.import_options(), flags.outputs};
  for (const auto& [name, array] : data) options.data_shapes.push_back({name, array.shape});
  return options;
}

/// So that missing ones are not found only after the wait for tuning.
void check_weights(const engine::Plan& plan, engine::Weights& weights) {
  for (const engine::Storage& storage : plan.storages) {
    if (storage.kind == engine::StorageKind::kWeights && !weights.are_random()) {
      weights.read(storage.tensor, storage.type);
    }
  }
}

/// The job's table is progress here, so it goes where progress does.
void tune_missing(CommonFlags where, const engine::Plans& plans, const LocalDevice& target,
                  const RunFlags& flags) {
  std::optional<engine::ServedKernels> known;  // Tuning makes a database that is not there yet.
  if (!where.store.must_exist() || std::filesystem::exists(where.store.database())) {
    known.emplace(where.store.options(), plans, target, flags.no_vendor, true);
  }
  Source source{.name = clean_text(plans.model().path.filename().string(), kMaxNameBytes)};
  const auto is_missing = [&](const Workload& workload) {
    return !known || known->awaits_tuning(workload);
  };
  for (const auto& [node, range, is_fusion] :
       layers_to_tune(plans, target.device.kind, is_missing)) {
    source.bytes += fmt::format("{}{} @ {}\n", is_fusion ? kFusionPrefix : "", range, node);
  }
  if (source.bytes.empty()) return;
  where.device = device_name(target.device);
  where.json = false;
  SubmitFlags submit = flags.submit;
  submit.tuning.set_no_vendor(flags.no_vendor);
  const Descriptor results(dup(STDOUT_FILENO));
  dup2(STDERR_FILENO, STDOUT_FILENO);
  run_submit(where, source, submit);
  std::fflush(stdout);
  dup2(results.get(), STDOUT_FILENO);
  for (const int number : {SIGINT, SIGTERM}) std::signal(number, SIG_DFL);
}

}  // namespace

PlannedModel::PlannedModel(const CommonFlags& where, const SourceOptions& source,
                           const RunFlags& flags, const NamedArrays& data)
    : plans(engine::plans_for(source.readable_path(), options_for_model(source, flags, data),
                              where.device)) {
  const engine::Model& model = plans.model();
  std::vector<std::string> names;
  for (const TensorId id : model.graph.bodies[0].inputs)
    names.push_back(model.graph.tensor_name(id));
  check_data_names(names, data);
  for (const std::string& notice : plans.notices()) fmt::print(stderr, "note: {}\n", notice);
}

engine::ServedKernels PlannedModel::kernels(const CommonFlags& where, const RunFlags& flags,
                                            const LocalDevice& target, engine::Weights& weights) {
  if (flags.tune) {
    check_weights(plans.last(), weights);
    tune_missing(where, plans, target, flags);
  }
  engine::ServedKernels served(where.store.options(), plans, target, flags.no_vendor);
  plans.take_fusions(served.times(), target.device);
  return served;
}

}  // namespace hone
