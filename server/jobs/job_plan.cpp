#include "server/jobs/job_plan.h"

#include <fmt/format.h>

#include <algorithm>

#include "common/error.h"
#include "common/suggestion.h"
#include "common/text.h"
#include "graph/options.h"

namespace hone::server {
namespace {

void check_range(std::string_view flag, double value, double most) {
  const bool in_range = value >= 0 && value <= most;  // False for NaN.
  if (!in_range) bad_input("{} must be from 0 to {}, not {}", flag, most, value);
}

bool has_node(const Task& task, const std::string& pattern) {
  return std::ranges::any_of(task.nodes, [&](const TaskNode& node) {
    return std::ranges::any_of(product_names(node), [&](const std::string& name) {
      return name == pattern || matches_glob(pattern, name);
    });
  });
}

std::vector<std::string> all_node_names(const TaskList& list) {
  std::vector<std::string> names;
  for (const Task& task : list.tasks) {
    for (const TaskNode& node : task.nodes) names.push_back(node.name);
  }
  return names;
}

}  // namespace

void check(const TuningOptions& options, std::span<const Template* const> templates) {
  check_range("--time", options.time_s, 1e7);
  check_range("--trials", options.trials, 1e9);
  if (options.early_stop != -1) check_range("--early-stop", options.early_stop, 1e9);
  check_range("--timeout", options.timing.timeout_s, 86'400);
  check_range("--repeat", options.timing.repeat, kMaxSamples);
  check_range("--min-repeat-ms", options.timing.min_repeat_ms, 60'000);
  if (options.only.size() > kMaxJobTasks) bad_input("--only is given too many times");
  if (options.template_name.empty()) {
    if (options.config) bad_input("--config needs --template, to say whose knobs these are");
    return;
  }
  std::vector<std::string_view> names;
  for (const Template* family : templates) names.push_back(family->name());
  if (std::ranges::find(names, options.template_name) == names.end()) {
    bad_input("unknown template \"{}\"; use one of {}", clean_text(options.template_name, 60),
              fmt::join(names, ", "));
  }
}

void add_tasks(JobPlan& plan, const TaskList& list) {
  if (list.tasks.size() > kMaxJobTasks) {
    bad_input("the source has {} tasks, and a job takes at most {}; split it", list.tasks.size(),
              kMaxJobTasks);
  }
  const std::vector<std::string>& only = plan.options.only;
  for (const std::string& pattern : only) {
    if (std::ranges::none_of(list.tasks,
                             [&](const Task& task) { return has_node(task, pattern); })) {
      bad_input("--only \"{}\" is no task's node{}; `tunectl tasks` lists them",
                clean_text(pattern, 200), did_you_mean(pattern, all_node_names(list)));
    }
  }
  const auto add_selected = [&](const std::vector<Task>& tasks, bool are_fusions) {
    for (const Task& task : tasks) {
      const auto selects = [&](const std::string& pattern) { return has_node(task, pattern); };
      if (!only.empty() && std::ranges::none_of(only, selects)) continue;
      if (plan.tasks.size() == kMaxJobTasks) return;
      plan.tasks.push_back({task.workload, node_names(task),
                            std::max<int64_t>(std::ssize(task.nodes), 1), are_fusions});
    }
  };
  add_selected(list.tasks, false);
  // An engine asks for no record of a cold cache.
  const TuningOptions& options = plan.options;
  if (!options.no_fusions && options.template_name.empty() &&
      options.timing.cache == CacheMode::kWarm) {
    add_selected(list.fusions, true);
  }
  plan.skipped = list.skipped;
  plan.notices = list.notices;
  for (const LayoutConversion& conversion : list.conversions) {
    plan.conversions.push_back(fmt::format("{} ({} to {})", conversion.tensor,
                                           to_text(conversion.from), to_text(conversion.to)));
  }
}

}  // namespace hone::server
