#include "tunectl/run/flags.h"

#include <CLI/CLI.hpp>

#include "common/error.h"
#include "tunectl/flags/values.h"

namespace hone {
namespace {

void add_model_flags(CLI::App& command, RunFlags& flags) {
  command.remove_option(command.get_option("--workload"));
  command.get_option("SOURCE")->description("An ONNX model or a Darknet cfg")->required();
  command.get_option("--batch")
      ->description("The batch size, a list of them, or a range")
      ->type_name("N[..N]");
  command.get_option("--device")
      ->description("cpu, cuda or cuda:N (default: the first GPU, else the CPU)");
  command.add_option("--data", flags.data)->type_name("NAME=FILE.npy")->allow_extra_args(false);
  command
      .add_option("--output", flags.outputs,
                  "A tensor to compute in place of the model's outputs; may be repeated")
      ->type_name("TENSOR")
      ->allow_extra_args(false);
  auto* weights =
      command.add_option("--weights", flags.weights, "A Darknet cfg's weights")->type_name("FILE");
  command.add_flag("--random-weights", flags.random_weights, "Make the weights up")
      ->excludes(weights);
  auto* tune = command.add_flag("--tune", flags.tune, "First tune the layers that have no record");
  v1::TuningOptions& tuning = flags.submit.tuning;
  const auto set_time = [&](const std::string& text) {
    tuning.set_time_s(parse_seconds("--time", text));
  };
  command
      .add_option_function<std::string>("--time", set_time, "The budget for tuning, such as 60s")
      ->type_name("TIME")
      ->needs(tune);
  command
      .add_option_function<int>(
          "--trials", [&](int count) { tuning.set_trials(count); }, "The most trials for a layer")
      ->type_name("N")
      ->check(CLI::Range(1, std::numeric_limits<int>::max(), ""))
      ->needs(tune);
  command.add_flag("--no-vendor", flags.no_vendor, "Use no kernel of cuDNN or cuBLASLt");
  command.add_flag("--no-dependent-launch", flags.no_dependent_launch,
                   "Start no kernel before the one ahead of it has ended");
}

}  // namespace

void add_run_flags(CLI::App& command, RunFlags& flags) {
  add_model_flags(command, flags);
  command.get_option("SOURCE")->description("An ONNX model, a Darknet cfg or a saved engine");
  command.get_option("--data")->description("An input's values; may be repeated (default: random)");
  command.add_option("-o", flags.folder, "Run once, and write each output there, as NAME.npy")
      ->type_name("DIR");
  command.add_flag("--profile", flags.profile, "List what each step adds to a pass");
}

void add_build_flags(CLI::App& command, RunFlags& flags) {
  add_model_flags(command, flags);
  command.get_option("--data")->description(
      "An input's shape, or weights that are an input; may be repeated");
  command.add_option("-o", flags.file, "The file to write")->type_name("FILE.hone")->required();
  command.add_flag("--fallback", flags.fallback,
                   "Give a layer with no record an unmeasured kernel");
}

void refuse_model_flags(const CLI::App& command) {
  for (const char* flag : {"--input", "--batch", "--precision", "--precision-for", "--layout",
                           "--output", "--weights", "--random-weights", "--tune", "--no-vendor"}) {
    if (command.count(flag) == 0) continue;
    bad_input("{} is for a model, and this engine is built already; give it to `tunectl build`",
              flag);
  }
}

}  // namespace hone
