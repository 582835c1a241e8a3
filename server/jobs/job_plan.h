// What a job is asked to do.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "authored/kernel.h"
#include "graph/task.h"
#include "tuner/strategy.h"
#include "workload/trial.h"

namespace hone::server {

inline constexpr size_t kMaxJobTasks = 10'000;
inline constexpr size_t kMaxUnfinishedJobs = 1'000;

/// job.proto documents each field.
struct TuningOptions {
  double time_s = 0;
  int trials = 0;
  tuner::StrategyKind strategy = tuner::StrategyKind::kXgb;
  uint64_t seed = 0;
  int early_stop = 0;
  bool retune = false;
  std::vector<std::string> only;
  std::string template_name;
  std::optional<Config> config;
  bool no_vendor = false;
  bool no_fusions = false;
  bool confirms_only = false;  ///< Not in job.proto: only the server's own jobs have it.
  TimingOptions timing;
};

struct PlannedTask {
  Workload workload;
  std::vector<std::string> nodes;
  int64_t calls = 1;
  bool is_fusion = false;  ///< These come last.
  /// Each of its nodes has a greater range in a later task. The job works this out.
  bool is_lesser_range = false;
};

struct JobPlan {
  std::string name;
  std::string device;  ///< As choose_device takes it.
  TuningOptions options;
  std::vector<PlannedTask> tasks;
  std::vector<SkippedNode> skipped;
  std::vector<std::string> notices;
  std::vector<std::string> conversions;
  std::string spec;  ///< The serialised v1::JobSpec that it came from, for resuming.
  int64_t created_unix_ms = 0;
  double spent_s = 0;  ///< Before it was resumed.
  std::vector<authored::SharedKernel> kernels;
};

/// Throws kBadInput for a value that is impossible or past a limit.
void check(const TuningOptions& options, std::span<const Template* const> templates);

/// Fills the plan with those tasks that its options select. Throws kBadInput for a node that is not
/// there, and for too many tasks.
void add_tasks(JobPlan& plan, const TaskList& list);

}  // namespace hone::server
