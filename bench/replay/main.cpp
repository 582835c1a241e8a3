// hone-replay: compares search strategies on recorded sweeps, and makes the prior from them.
#include <CLI/CLI.hpp>
#include <fstream>
#include <iterator>
#include <numeric>

#include "bench/replay/plot.h"
#include "builtin/catalogue.h"
#include "common/exit_code.h"
#include "common/output_file.h"
#include "graph/import.h"
#include "tuner/recorded.h"

namespace hone::replay {
namespace {

using tuner::History;
using tuner::StrategyKind;

struct Flags {
  std::vector<std::string> sweeps;
  std::string output;
  int seeds = 20;
  int in_flight = 4;
  bool no_prior = false;
  std::vector<std::string> leave_out;
  std::vector<std::string> inputs;
  size_t keep = 0;
};

std::vector<History> read_sweeps(const Flags& flags) {
  std::vector<History> sweeps;
  for (const std::string& path : flags.sweeps) {
    std::ifstream file(path);
    const std::string csv(std::istreambuf_iterator<char>(file), {});
    try {
      tuner::merge(sweeps, tuner::parse_recorded(csv, builtin_catalogue()));
    } catch (const Error& error) {
      bad_input("{}: {}", path, error.what());
    }
  }
  return sweeps;
}

/// The header of hone-sweep's own file goes on, with columns that packing drops.
constexpr OutputKind kPackedOutput{"a file of packed sweeps", [](std::string_view start) {
                                     return start.starts_with(tuner::to_csv({}));
                                   }};
constexpr OutputKind kPlotOutput{"a plot of a replay", is_plot};

void compare(const Flags& flags) {
  if (!flags.output.empty()) check_output(flags.output, kPlotOutput);
  std::vector<Panel> panels;
  std::map<StrategyKind, double> totals;
  fmt::print("Trials to come within 3% of a sweep's best: mean (least to most) of {} seeds\n",
             flags.seeds);
  const std::vector<History> prior =
      flags.no_prior ? std::vector<History>() : tuner::read_prior(builtin_catalogue());
  for (const History& sweep : read_sweeps(flags)) {
    const Replay replay(tuner::under_todays_knobs(sweep), prior, flags.in_flight);
    fmt::print("\n{}\n  {} configs, {} of them near the best, {:.2f} us\n", to_text(sweep.workload),
               replay.space().size(), replay.good_configs(), replay.best_us());
    panels.push_back({sweep.workload});
    for (const StrategyKind strategy :
         {StrategyKind::kXgb, StrategyKind::kGa, StrategyKind::kRandom, StrategyKind::kGrid}) {
      std::vector<Curve> curves;
      std::vector<int> needs;
      for (int seed = 0; seed < flags.seeds; ++seed) {
        needs.push_back(trials_to_succeed(curves.emplace_back(replay.run(strategy, seed))));
      }
      const double mean = std::accumulate(needs.begin(), needs.end(), 0.0) / flags.seeds;
      fmt::print("  {:7}{:7.1f} ({} to {})\n", to_text(strategy), mean, std::ranges::min(needs),
                 std::ranges::max(needs));
      totals[strategy] += mean;
      panels.back().curves.emplace_back(strategy, median_curve(curves));
    }
  }
  fmt::print("\nAll sweeps together\n");
  for (const auto& [strategy, total] : totals) {
    fmt::print("  {:7}{:7.1f}, {:.2f} of random's\n", to_text(strategy), total,
               total / totals.at(StrategyKind::kRandom));
  }
  if (!flags.output.empty()) write_output(flags.output, kPlotOutput, plot(panels));
}

void pack(const Flags& flags) {
  std::vector<History> sweeps = read_sweeps(flags);
  const size_t all = sweeps.size();
  ImportOptions options;
  for (const std::string& text : flags.inputs) add_input(options, text);
  for (const std::string& source : flags.leave_out) {
    for (const Task& task :
         import_tasks(read_source(source), options, builtin_catalogue().operators).tasks) {
      std::erase_if(sweeps, [&](const History& sweep) {
        return replay::is_same_layer(sweep.workload, task.workload);
      });
    }
  }
  size_t trials = 0;
  for (History& sweep : sweeps) {
    const size_t keep = flags.keep == 0 ? sweep.examples.size() : flags.keep;
    sweep.examples = tuner::subsample(std::move(sweep.examples), keep);
    trials += sweep.examples.size();
  }
  write_output(flags.output, kPackedOutput, tuner::to_csv(sweeps));
  fmt::print("kept {} trials of {} workloads, and left out {} workloads\n", trials, sweeps.size(),
             all - sweeps.size());
}

CLI::App& add_command(CLI::App& app, const std::string& name, const std::string& description,
                      Flags& flags) {
  CLI::App& command = *app.add_subcommand(name, description);
  command.add_option("sweeps", flags.sweeps, "CSV files from hone-sweep or from pack")
      ->required()
      ->check(CLI::ExistingFile);
  return command;
}

int run(int argc, char** argv) {
  CLI::App app("Works with recorded sweeps, and needs no GPU.", "hone-replay");
  app.require_subcommand(1);
  Flags flags;

  CLI::App& comparing = add_command(app, "compare", "Replay each strategy on each sweep", flags);
  comparing.footer("Example: hone-replay compare sweep.csv -o replay.svg");
  comparing.add_option("-o,--plot", flags.output, "Write the median curves here, as SVG");
  comparing.add_option("--seeds", flags.seeds)->check(CLI::Range(1, 1000))->capture_default_str();
  comparing.add_option("--in-flight", flags.in_flight, "Trials proposed ahead of their results")
      ->check(CLI::Range(1, 1000))
      ->capture_default_str();
  comparing.add_flag("--no-prior", flags.no_prior, "Start from the analytic estimates alone");

  CLI::App& packing = add_command(app, "pack", "Join sweeps into one small file", flags);
  packing.footer("Example: hone-replay pack sweep.csv --leave-out model.onnx -o trials.csv");
  packing.add_option("-o,--output", flags.output)->required();
  packing.add_option("--leave-out", flags.leave_out,
                     "Models or lists whose layers are left out, at any batch and precision");
  packing.add_option("--input", flags.inputs, "NAME=1x128, for a model whose input has no size");
  packing.add_option("--keep", flags.keep, "Trials of each workload (default: all)");
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  return run_reporting_errors("hone-replay",
                              [&] { packing.parsed() ? pack(flags) : compare(flags); });
}

}  // namespace
}  // namespace hone::replay

int main(int argc, char** argv) { return hone::replay::run(argc, argv); }
