// Checks a GPU's plan with no GPU. It takes some of the arguments of `tunectl run`, and
//   with -o DIR, runs the plan on the CPU with plain loops for its layers;
//   with --fusions TEXT, takes the fusions whose workloads have that in them;
//   with --compile N, compiles its generic kernels for sm_N.
#include <fmt/core.h>

#include "common/exit_code.h"
#include "engine/compiler/codegen/generic_kernels.h"
#include "engine/compiler/codegen/kernel_text.h"
#include "engine/executor/context.h"
#include "engine/npy.h"
#include "runtime/compiler.h"
#include "tests/engine/plain_layers.h"

namespace hone::test {
namespace {

using NamedArrays = std::map<std::string, engine::Array>;

void compile_for_gpu(const engine::Plans& plans, int architecture) {
  for (const Recipe& recipe : generic_kernels(plans.all(), typical_device(architecture)).recipes) {
    const Compilation compilation = compile(recipe);
    if (!compilation.ok || !compilation.log.empty())
      fail(ErrorKind::kFailed, "{}", compilation.log);
    for (const Kernel& kernel : recipe.launch) {
      if (compilation.binary.find(kernel.entry) != std::string::npos) continue;
      fail(ErrorKind::kFailed, "the binary lacks {}", kernel.entry);
    }
  }
}

void run_plainly(const engine::Plans& plans, const NamedArrays& data,
                 const std::filesystem::path& folder) {
  const engine::Plan& plan = plans.last();
  engine::Weights weights(plans.model(), {});
  std::vector<Workload> workloads = plans.workloads().exact();
  std::ranges::copy(plans.fusion_workloads().exact(), std::back_inserter(workloads));
  engine::Context built(make_executable(plans, weights, PlainLayers(workloads), local_cpu()), {});
  std::vector<const int64_t*> shapes;
  for (const engine::Port& port : plan.inputs) shapes.push_back(data.at(port.name).shape.data());
  built.choose(shapes);
  for (const engine::DevicePort& port : built.inputs()) built.write(port, data.at(port.name).bytes);
  built.run();
  std::filesystem::create_directories(folder);
  for (size_t i = 0; i < plan.outputs.size(); ++i) {
    const engine::Port& port = plan.outputs[i];
    std::string name = port.name + ".npy";
    std::ranges::replace(name, '/', '_');
    const std::span shape = built.output_shape(i);
    engine::write_npy(folder / name, {port.type, {shape.begin(), shape.end()}, built.read(i)});
  }
}

void take_fusions_with(const std::string& text, engine::Plans& plans) {
  const auto records = [&](const Workload& workload) -> std::optional<double> {
    if (std::ranges::count(plans.fusion_workloads().exact(), workload) == 0) return 1;
    return to_text(workload).find(text) == std::string::npos ? 1e9 : 0.5;
  };
  plans.take_fusions(records, typical_device(90));
}

void probe(const std::vector<std::string>& words) {
  engine::ModelOptions options;
  NamedArrays data;
  std::map<std::string, std::string> given;
  for (size_t i = 0; i < words.size(); ++i) {
    const std::string flag = words[i].starts_with('-') ? words[i++] : "MODEL";
    const std::string& value = given[flag] = words.at(i);
    if (flag == "--precision") options.import.precision = parse_precision(value);
    if (flag == "--input") add_input(options.import, value);
    if (flag == "--output") options.outputs.push_back(value);
    if (flag != "--data") continue;
    const std::string name = value.substr(0, value.find('='));
    data[name] = engine::read_npy(value.substr(name.size() + 1));
    options.data_shapes.push_back({name, data[name].shape});
  }
  engine::Plans plans(given.at("MODEL"), options, true);
  if (given.contains("--fusions")) take_fusions_with(given["--fusions"], plans);
  const engine::Plan& plan = plans.last();
  for (const engine::Step& step : plan.steps) {
    const Layer* layer = step.call.layer;
    fmt::print("{}\t{}\t{}\n", to_text(step.role), step.node,
               layer != nullptr ? to_text(layer->workload) : kernel_text(plan, step));
  }
  if (given.contains("--compile")) compile_for_gpu(plans, std::stoi(given["--compile"]));
  if (given.contains("-o")) run_plainly(plans, data, given["-o"]);
}

}  // namespace
}  // namespace hone::test

int main(int argc, char** argv) {
  return hone::run_reporting_errors("engine_probe", [&] {
    hone::test::probe({argv + 1, argv + argc});
  });
}
