// Compiles, validates and times kernels on the devices of one machine.
//
// Any thread may call any method, a callback too. Callbacks run one at a time on a thread of the
// pipeline's own, and must not throw. Each submission gets its results, then exactly one `on_done`.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "authored/kernel.h"
#include "catalogue/catalogue.h"
#include "runtime/discovery.h"
#include "worker/counters.h"
#include "worker/role.h"
#include "workload/config.h"
#include "workload/recipe.h"
#include "workload/trial.h"
#include "workload/workload.h"

namespace hone {

struct PipelineOptions {
  Catalogue catalogue;  ///< The runner program must have the same.
  std::vector<LocalDevice> devices;
  int compilers = 0;  ///< Processes, shared by all devices; 0 for one on each core.
  std::filesystem::path cache_directory;  ///< For binaries; empty for no cache.
  int64_t cache_bytes = int64_t{1} << 30;
  double compile_timeout_s = 120;
  std::filesystem::path runner_program;  ///< Empty for hone-runner beside this executable.
  /// A command that each device's runner is started under, such as compute-sanitizer.
  std::vector<std::string> runner_wrapper;
  bool dependent_launch = true;         ///< For the recipes that allow it.
  bool allow_authored_kernels = false;  ///< Whether a daemon takes them from its server.
};

/// $XDG_CACHE_HOME/hone/kernels, else the same under ~/.cache; empty if there is no home.
std::filesystem::path default_cache_directory();

/// Where and how to measure.
struct TrialSetting {
  size_t device = 0;  ///< An index into PipelineOptions::devices.
  Workload workload;
  TimingOptions timing;
  /// The best time known elsewhere, or 0. Slower candidates are validated, but timed briefly.
  double leader_us = 0;
  std::vector<authored::SharedKernel> kernels;  ///< Templates beside the catalogue's.
};

struct Measurement {
  TrialResult result;
  Recipe recipe;  ///< With its binary, if it got that far.
  Config config;  ///< The trial's, or the vendor engine's; empty for a ready recipe.
  Role role = Role::kCandidate;
};

enum class Ending {
  kComplete,
  kFault,  ///< The worker's own (no compiler, no memory, a lost device): never the config's.
  kCancelled,
};

struct Callbacks {
  std::function<void(Measurement)> on_result;
  std::function<void(Ending, const std::string& message)> on_done;
};

/// Which of a library's engines a sweep tries.
enum class Engines { kAll, kFirstPicks };

using Ticket = uint64_t;

class Pipeline {
 public:
  /// Throws kUnavailable if hone-runner is missing.
  explicit Pipeline(PipelineOptions options);
  /// Cancels what is left, makes the last callbacks, and ends every child process.
  ~Pipeline();

  /// One result. A config that is illegal for the device is `unsupported`; a template that this
  /// build lacks is a fault.
  Ticket submit_trial(TrialSetting setting, std::string template_name, Config config,
                      Callbacks callbacks);
  /// One result.
  Ticket submit_recipe(TrialSetting setting, Recipe recipe, Callbacks callbacks);
  /// A result for each engine of `library` (kCudnn or kCublasLt), as it is measured. A library
  /// that is missing, or has no engine for the workload, gives one `unsupported` candidate.
  Ticket submit_vendor_sweep(TrialSetting setting, RecipeKind library, Callbacks callbacks,
                             Engines engines = Engines::kAll);
  /// One result, for a config that such a sweep gave.
  Ticket submit_vendor_trial(TrialSetting setting, RecipeKind library, const Config& config,
                             Callbacks callbacks);
  /// The strict checks, then interleaved timing. A result for each finalist, in their order, or
  /// none if it does not complete. Finals go ahead of other work.
  Ticket submit_final(TrialSetting setting, std::vector<Finalist> finalists, Callbacks callbacks);

  /// Ends a submission as kCancelled, unless it has ended. What is on the device finishes unseen.
  void cancel(Ticket ticket);

  /// Unfinished trials that keep every compiler busy.
  int capacity() const;
  Counters counters() const;
  const Catalogue& catalogue() const;

 private:
  class Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace hone
