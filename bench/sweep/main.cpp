// hone-sweep measures many configs of many workloads, with no server and no database.

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cstdio>

#include "bench/sweep/sweep.h"
#include "builtin/catalogue.h"
#include "common/error.h"
#include "common/text.h"
#include "runtime/scratch_folder.h"
#include "workload/range.h"

namespace hone {
namespace {

struct SweepFlags {
  std::vector<std::string> files, workloads, precisions;
  std::string csv, listing, device, config, cache = "warm", wrapper;
  std::string binaries = default_cache_directory();
  int vendor = 0;  ///< Above 0 if asked for, below if refused.
  SweepOptions sweep;
  PipelineOptions pipeline{builtin_catalogue()};
};

void declare_flags(CLI::App& app, SweepFlags& flags) {
  Selection& selection = flags.sweep.selection;
  TimingOptions& timing = flags.sweep.timing;
  const CLI::Range count(0, 1'000'000);
  app.add_option("files", flags.files, "Workloads, one a line; # starts a comment");
  app.add_option("--workload", flags.workloads, "One more workload")->allow_extra_args(false);
  app.add_option("--precision", flags.precisions,
                 "Measure each workload in these instead of its own")
      ->delimiter(',')
      ->allow_extra_args(false);
  app.add_option("-o,--csv", flags.csv, "Write every trial here");
  app.add_option("--device", flags.device,
                 "cpu, cuda or cuda:N (default: the first GPU, else the CPU)");
  app.add_option("--top", selection.top, "Configs of each family by estimate")
      ->check(count)
      ->capture_default_str();
  app.add_option("--random", selection.random, "Random legal configs of each family")
      ->check(count)
      ->capture_default_str();
  app.add_option("--refine", flags.sweep.refine,
                 "Rounds of one-knob neighbours of each family's leader")
      ->check(count)
      ->capture_default_str();
  app.add_option("--template", selection.templates, "Only these families")
      ->delimiter(',')
      ->allow_extra_args(false);
  app.add_option("--config", flags.config, "Only configs with these knob values, as \"a=1 b=2\"");
  app.add_option("--seed", selection.seed, "For the random configs");
  app.add_flag("--vendor,!--no-vendor", flags.vendor,
               "Try the engines of cuDNN and cuBLASLt (default: unless --configs)");
  app.add_flag("!--no-dependent-launch", flags.pipeline.dependent_launch,
               "Launch every kernel plainly");
  app.add_flag("--finals-for-all", flags.sweep.finals_for_all,
               "Run the strict checks on every config");
  app.add_option("--deadline", flags.sweep.deadline_s,
                 "Seconds until only the finals under way are left to run");
  app.add_option("--most-crashes", flags.sweep.most_crashes,
                 "Crashes and hangs after which a family is dropped")
      ->check(CLI::PositiveNumber)
      ->capture_default_str();
  app.add_option("--cache", flags.cache, "warm or cold");
  app.add_option("--timeout", timing.timeout_s, "Seconds for a trial's launches");
  app.add_option("--repeat", timing.repeat, "Timed samples")->check(CLI::Range(1, kMaxSamples));
  app.add_option("--min-repeat-ms", timing.min_repeat_ms, "The least length of a sample");
  app.add_option("--compilers", flags.pipeline.compilers, "Processes (default: one for each core)")
      ->check(CLI::Range(0, 1024));
  app.add_option("--binaries", flags.binaries, "The folder of cached binaries; \"\" for none");
  app.add_option("--under", flags.wrapper,
                 "Start the device's runner under this command, such as compute-sanitizer");
  CLI::Option* listing = app.add_option("--configs", flags.listing,
                                        "Measure just the rows of this CSV file (workload, "
                                        "template, config), in one final for each workload");
  for (const char* other : {"files", "--workload", "--precision", "--top", "--random", "--refine",
                            "--template", "--config"}) {
    listing->excludes(other);
  }
}

void read_workloads(const std::string& path, std::vector<Workload>& workloads) {
  const std::optional<std::string> text = file_contents(path);
  if (!text) bad_input("cannot read {}", path);
  int number = 0;
  for (const std::string_view line : split(*text, "\n")) {
    ++number;
    const std::string_view content = trim(line.substr(0, line.find('#')));
    try {
      if (!content.empty()) workloads.push_back(builtin_catalogue().operators.parse(content));
    } catch (const Error& error) {
      bad_input("{}, line {}: {}", path, number, error.what());
    }
  }
}

std::vector<ListedConfig> read_listing(const std::string& path) {
  const std::optional<std::string> text = file_contents(path);
  if (!text) bad_input("cannot read {}", path);
  try {
    return parse_listing(*text);
  } catch (const Error& error) {
    bad_input("{}: {}", path, error.what());
  }
}

std::vector<Workload> chosen_workloads(const SweepFlags& flags) {
  std::vector<Workload> given;
  for (const ListedConfig& listed : flags.sweep.listing) {
    if (std::ranges::count(given, listed.workload) == 0) given.push_back(listed.workload);
  }
  for (const std::string& path : flags.files) read_workloads(path, given);
  for (const std::string& text : flags.workloads)
    given.push_back(builtin_catalogue().operators.parse(text));
  if (given.empty()) bad_input("there are no workloads; name a file of them, or pass --workload");
  if (flags.precisions.empty()) return given;
  std::vector<Workload> converted;
  for (const std::string& precision : flags.precisions) {
    for (const Workload& workload : given) {
      converted.push_back(in_precision(workload, parse_precision(precision)));
    }
  }
  return converted;
}

int sweep_with(SweepFlags flags) {
  const auto start = std::chrono::steady_clock::now();
  if (!flags.listing.empty()) flags.sweep.listing = read_listing(flags.listing);
  flags.sweep.vendor = flags.vendor == 0 ? flags.listing.empty() : flags.vendor > 0;
  const std::vector<Workload> workloads = chosen_workloads(flags);
  for (const std::string& name : flags.sweep.selection.templates) {
    if (builtin_catalogue().find_template(name) == nullptr)
      bad_input("there is no template \"{}\"", name);
  }
  flags.sweep.selection.fixed = parse_config(lower_case(flags.config));
  flags.sweep.timing.cache = parse_cache_mode(flags.cache);
  const LocalDevice local = choose_devices(flags.device).front();
  flags.pipeline.devices = {local};
  flags.pipeline.cache_directory = flags.binaries;
  for (const std::string_view word : split(flags.wrapper, " ")) {
    if (!word.empty()) flags.pipeline.runner_wrapper.emplace_back(word);
  }

  SweepReport report(flags.csv, device_name(local.device));
  Pipeline pipeline(flags.pipeline);
  run_sweep(pipeline, local.device, workloads, flags.sweep, report);
  report.print_summary(pipeline.counters(), seconds_since(start));
  return report.clean() ? 0 : 1;
}

}  // namespace
}  // namespace hone

int main(int count, char** arguments) {
  try {
    CLI::App app("Measures configs of each kernel family beside the vendor's, with no server.");
    hone::SweepFlags flags;
    hone::declare_flags(app, flags);
    try {
      app.parse(count, arguments);
    } catch (const CLI::ParseError& error) {
      return app.exit(error) == 0 ? 0 : 2;
    }
    return hone::sweep_with(std::move(flags));
  } catch (const std::exception& error) {
    std::fprintf(stderr, "hone-sweep: %s\n", error.what());
    const auto* ours = dynamic_cast<const hone::Error*>(&error);
    return ours != nullptr && ours->kind() == hone::ErrorKind::kBadInput ? 2 : 1;
  }
}
