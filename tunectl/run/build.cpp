#include "common/error.h"
#include "engine/executor/saved_file.h"
#include "engine/target.h"
#include "tunectl/flags/output_path.h"
#include "tunectl/run/command.h"
#include "tunectl/run/contents.h"
#include "tunectl/run/planned_model.h"

namespace hone {

void run_build(const CommonFlags& where, const SourceOptions& source, const RunFlags& flags) {
  if (engine::is_saved_engine(source.path()))
    bad_input("the source is a saved engine; name a model");
  refuse_database_as_output(flags.file, where.store.database());
  check_output(flags.file, engine::kSavedEngine);
  NamedArrays data = read_data_flags(flags.data);
  PlannedModel planned(where, source, flags, data);
  using enum engine::RandomWeights;
  engine::Weights weights(
      planned.plans.model(),
      {flags.weights, flags.random_weights ? kAlways : kNever, std::move(data)});

  const LocalDevice target = engine::choose_target(where.device);
  const engine::ServedKernels kernels = planned.kernels(where, flags, target, weights);
  const std::vector<std::string> untuned = kernels.nodes_on_fallback(planned.plans);
  if (!untuned.empty() && !flags.fallback) {
    fail(ErrorKind::kNotFound,
         "no record for \"{}\"{}, so nothing was written; pass --tune, or --fallback",
         untuned.front(),
         untuned.size() == 1 ? "" : fmt::format(" and {} more", untuned.size() - 1));
  }
  engine::Executable executable =
      make_executable(planned.plans, weights, kernels.compile(planned.plans), target);
  executable.description.set_random_weights(flags.random_weights);
  executable.description.set_no_dependent_launch(flags.no_dependent_launch);
  check_output(flags.file, engine::kSavedEngine);
  write_whole_file(flags.file, [&](const ByteSink& file) { write_executable(executable, file); });
  print_contents(executable.description, where.json, Steps::kCounted);
}

void run_inspect(const std::string& file, bool json) {
  const engine::Executable saved = engine::read_executable(file);
  saved.constants([](std::string_view) {});  // Reading them checks their seals.
  print_contents(saved.description, json, Steps::kListed);
}

}  // namespace hone
