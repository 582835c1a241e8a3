#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "client/device_flag.h"
#include "common/error.h"
#include "common/suggestion.h"
#include "common/text.h"
#include "graph/import.h"
#include "report/facts.h"
#include "tunectl/commands.h"
#include "tunectl/explain/facts_text.h"
#include "tunectl/explain/rerun.h"
#include "tunectl/print/job_output.h"
#include "tunectl/print/task_cells.h"
#include "tunectl/records/documents.h"

namespace hone {
namespace {

bool computes_node(const Task& task, const std::string& name) {
  return std::ranges::any_of(task.nodes, [&](const TaskNode& node) {
    return node.name == name || std::ranges::count(node.absorbs, name) > 0;
  });
}

[[noreturn]] void refuse_node(const TaskList& list, const std::string& name) {
  std::vector<std::string> names;
  for (const Task& task : list.tasks) {
    for (const TaskNode& node : task.nodes) {
      names.push_back(node.name);
      names.insert(names.end(), node.absorbs.begin(), node.absorbs.end());
    }
  }
  bad_input("no task has a node \"{}\"{}; `tunectl tasks` lists them",
            clean_text(name, kMaxNameBytes), did_you_mean(name, names));
}

/// The part of the list that the flags ask about. Tasks go by their index in the list.
struct Selection {
  std::vector<size_t> tasks;
  std::vector<SkippedNode> skipped;
};

Selection select_from(const TaskList& list, const ExplainFlags& flags) {
  if (flags.task) {
    if (*flags.task > std::ssize(list.tasks)) {
      bad_input("there is no task {}; the source has {}", *flags.task, list.tasks.size());
    }
    return {.tasks = {static_cast<size_t>(*flags.task - 1)}};
  }
  Selection selection;
  for (size_t index = 0; index < list.tasks.size(); ++index) {
    if (!flags.node || computes_node(list.tasks[index], *flags.node))
      selection.tasks.push_back(index);
  }
  for (const SkippedNode& skipped : list.skipped) {
    if (!flags.node || skipped.node == *flags.node) selection.skipped.push_back(skipped);
  }
  if (flags.node && selection.tasks.empty() && selection.skipped.empty())
    refuse_node(list, *flags.node);
  return selection;
}

/// As much of a trial as its recipe depends on.
Record trial_from(const nlohmann::ordered_json& facts, const Operators& operators) {
  const auto text = [&](const char* name) { return facts.at(name).get<std::string>(); };
  return {
      .id = facts.at("record"),
      .key = {text("device"), operators.parse(text("workload")), parse_cache_mode(text("cache"))},
      .template_name = text("template"),
      .config = facts.at("config").get<Config>(),
      .artifact_hash = text("artifact"),
      .stale = facts.at("stale")};
}

/// The trial's own, if it is of an authored one that is stored.
std::vector<authored::SharedKernel> kernels_of_trial(Store& store,
                                                     const nlohmann::ordered_json& facts) {
  if (!facts.contains("definition")) return {};
  return {authored::load_kernel(store.artifact(facts["definition"]).value_or(""),
                                store.catalogue().operators)};
}

Recipe required_recipe(Store& store, const Record& trial,
                       std::span<const authored::SharedKernel> kernels) {
  std::optional<std::string> artifact;
  if (!trial.artifact_hash.empty()) artifact = store.artifact(trial.artifact_hash);
  std::optional<Recipe> recipe = recipe_of(authored::with_kernels(store.catalogue(), kernels),
                                           artifact, trial, find_device(store, trial.key.device));
  if (!recipe) {
    fail(ErrorKind::kNotFound,
         "trial {} was in no final, so its kernel was not kept, and no template of this build "
         "makes it",
         trial.id);
  }
  if (trial.stale && trial.artifact_hash.empty() && kernels.empty()) {
    fmt::print(stderr, "note: {} has changed since the trial; this is today's kernel\n",
               trial.template_name);
  }
  return std::move(*recipe);
}

void add_rerun(nlohmann::ordered_json& facts, std::string& text, const TrialResult& result) {
  const bool ok = result.outcome == Outcome::kOk;
  facts["rerun"] = {{"outcome", to_text(result.outcome)},
                    {"latency_us", nullptr},
                    {"error", result.error},
                    {"message", result.message}};
  if (ok) facts["rerun"]["latency_us"] = result.latency_us;
  text += fmt::format("\nRun again: {}{}{}{}\n", to_text(result.outcome),
                      ok ? fmt::format(", {} us", latency_cell(result.latency_us)) : "",
                      result.message.empty() ? "" : "; ", result.message);
}

}  // namespace

void run_explain_tasks(const CommonFlags& common, const Source& source, const ExplainFlags& flags) {
  const std::unique_ptr<Store> store = common.open();
  const TaskList list = import_tasks(source.bytes, source.options, common.catalogue.operators);
  const Selection selection = select_from(list, flags);
  const Device device = find_device(*store, common.device);

  nlohmann::ordered_json json{{"device", device_name(device)}};
  json["tasks"] = json["skipped"] = nlohmann::ordered_json::array();
  std::string text = fmt::format("On {}\n", device_name(device));
  for (const size_t index : selection.tasks) {
    const Task& task = list.tasks[index];
    nlohmann::ordered_json facts{{"task", index + 1}, {"nodes", node_names(task)}};
    const DocumentFields key = fields_naming({device_name(device), task.workload, flags.cache});
    facts.update(
        nlohmann::ordered_json::parse(fetch_document(*store, "explanation", key, {&device, 1})));
    text += fmt::format("\n== Task {}: {}\n{}", index + 1, fmt::join(node_names(task), ", "),
                        task_facts_text(facts));
    json["tasks"].push_back(std::move(facts));
  }
  for (const SkippedNode& skipped : selection.skipped) {
    json["skipped"].push_back({{"node", skipped.node}, {"reason", skipped.reason}});
    text += fmt::format("\nSkipped {}: {}\n", skipped.node, skipped.reason);
  }
  if (common.json) return print_json(json);
  fmt::print("{}", text);
}

void run_explain_trial(const CommonFlags& common, int64_t id, const ExplainFlags& flags) {
  const std::unique_ptr<Store> store = common.open();
  auto facts = nlohmann::ordered_json::parse(
      fetch_document(*store, "trial", {{"trial", std::to_string(id)}}));
  Record trial = trial_from(facts, common.catalogue.operators);
  if (flags.rerun && facts.contains("authored") && common.store.is_server() &&
      !flags.allow_authored_kernels) {
    bad_input(
        "trial {} is an author's code, and --rerun would run it here; pass "
        "--allow-authored-kernels",
        id);
  }
  const std::vector<authored::SharedKernel> kernels = kernels_of_trial(*store, facts);
  trial.key.workload = authored::with_reference(trial.key.workload, kernels);
  std::string text =
      fmt::format("Trial {} of job {} on {}: {}\n{}\n\n{}", id, facts.at("job").get<std::string>(),
                  trial.key.device, facts.at("outcome").get<std::string>(),
                  to_text(trial.key.workload), trial_facts_text(facts));
  if (flags.source) {
    text = required_recipe(*store, trial, kernels).source;
    if (text.empty()) fail(ErrorKind::kNotFound, "trial {} is a library call, with no source", id);
    facts["source"] = text;
  }
  if (flags.rerun)
    add_rerun(facts, text,
              run_again(common.catalogue, trial, required_recipe(*store, trial, kernels)));
  if (common.json) return print_json(facts);
  fmt::print("{}", text);
}

}  // namespace hone
