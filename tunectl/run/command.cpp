#include "tunectl/run/command.h"

#include <algorithm>

#include "common/error.h"
#include "common/text.h"
#include "engine/executor/saved_file.h"
#include "engine/npy.h"
#include "engine/target.h"
#include "graph/limits.h"
#include "tunectl/run/planned_model.h"
#include "tunectl/run/report.h"

namespace hone {
namespace {

DataType type_named(const std::string& name) {
  const auto found = std::ranges::find(engine::known_types(), name, &engine::TypeFacts::name);
  if (found == engine::known_types().end())
    bad_input("a port has the unknown type {}", clean_text(name, 60));
  return found->type;
}

/// With no inputs they are random, at the greatest shapes.
void run_and_report(engine::Context& context, std::vector<engine::Array> inputs, RunReport report,
                    const RunFlags& flags, bool json) {
  std::vector<const int64_t*> shapes;
  for (const engine::Array& input : inputs) shapes.push_back(input.shape.data());
  context.choose(shapes);
  while (inputs.size() < context.inputs().size()) {
    const engine::DevicePort& port = context.inputs()[inputs.size()];
    inputs.push_back(engine::random_array(type_named(port.type), port.shape, 0, 1, inputs.size()));
  }
  for (size_t i = 0; i < inputs.size(); ++i) context.write(context.inputs()[i], inputs[i].bytes);
  context.run();
  for (size_t i = 0; i < report.files.size(); ++i) {
    const std::span shape = context.output_shape(i);
    engine::write_npy(
        report.files[i],
        {type_named(context.outputs()[i].type), {shape.begin(), shape.end()}, context.read(i)});
  }
  // First, since a GPU that has worked through a profile runs a large model some percent slower.
  if (json || flags.profile || flags.folder.empty()) report.pass = context.time();
  if (flags.profile) report.step_us = context.profile_us();
  print_run_report(report, context, json);
}

void run_saved(const CommonFlags& where, const std::string& file, const RunFlags& flags) {
  NamedArrays data = read_data_flags(flags.data);
  const engine::Executable saved = engine::read_executable(file);
  const v1::Executable::Program& program = *saved.description.programs().rbegin();
  std::vector<std::string> input_names, output_names;
  for (const auto& port : program.inputs()) input_names.push_back(short_name(port.name()));
  for (const auto& port : program.outputs()) output_names.push_back(short_name(port.name()));
  check_data_names(input_names, data);
  RunReport report{.random_inputs = data.empty()};
  report.random_weights = saved.description.random_weights();
  report.is_saved = true;

  std::vector<InputForm> forms;
  for (const auto& port : program.inputs()) {
    forms.push_back({short_name(port.name()),
                     type_named(port.type()),
                     {port.shape().begin(), port.shape().end()}});
  }
  std::vector<engine::Array> inputs = take_inputs(forms, true, data);
  report.files = output_files(output_names, flags);

  engine::Context context(saved, {engine::gpu_for_saved(saved.description, where.device),
                                  !flags.no_dependent_launch, where.catalogue.vendors.open});
  run_and_report(context, std::move(inputs), std::move(report), flags, where.json);
}

}  // namespace

void run_model(const CommonFlags& where, const SourceOptions& source, const RunFlags& flags,
               const CLI::App& command) {
  if (engine::is_saved_engine(source.path())) {
    refuse_model_flags(command);
    return run_saved(where, source.path(), flags);
  }
  NamedArrays data = read_data_flags(flags.data);
  PlannedModel planned(where, source, flags, data);
  RunReport report{.random_inputs = data.empty()};
  std::vector<InputForm> forms;
  for (const engine::Port& port : planned.plans.last().inputs)
    forms.push_back({port.name, port.type, port.shape});
  std::vector<engine::Array> inputs =
      take_inputs(forms, !planned.plans.input_shapes().empty(), data);
  using enum engine::RandomWeights;
  const auto unless_asked = report.random_inputs ? kWhereMissing : kNever;
  engine::Weights weights(
      planned.plans.model(),
      {flags.weights, flags.random_weights ? kAlways : unless_asked, std::move(data)});
  std::vector<std::string> output_names;
  for (const engine::Port& port : planned.plans.last().outputs) output_names.push_back(port.name);
  report.files = output_files(output_names, flags);

  const LocalDevice target = engine::choose_target(where.device);
  const engine::ServedKernels kernels = planned.kernels(where, flags, target, weights);
  engine::Context context(
      make_executable(planned.plans, weights, kernels.compile(planned.plans), target),
      {target.ordinal, !flags.no_dependent_launch, where.catalogue.vendors.open});
  report.random_weights = weights.are_random();
  run_and_report(context, std::move(inputs), std::move(report), flags, where.json);
}

}  // namespace hone
