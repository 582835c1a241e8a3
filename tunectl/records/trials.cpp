#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "client/device_flag.h"
#include "graph/import.h"
#include "tunectl/commands.h"
#include "tunectl/print/job_output.h"
#include "tunectl/print/text_table.h"
#include "tunectl/records/documents.h"
#include "tunectl/records/t4.h"

namespace hone {
namespace {

using nlohmann::ordered_json;

std::string trial_cell(const ordered_json& trial, const std::string& name) {
  const ordered_json& value = trial.at(name);
  if (value.is_null()) return "";
  if (name == "config") return to_text(value.get<Config>());
  if (name == "latency_us") return fmt::format("{:.3f}", value.get<double>());
  if (name == "error") return fmt::format("{:.3g}", value.get<double>());
  return value.is_string() ? value.get<std::string>() : value.dump();
}

std::string trials_csv(const ordered_json& trials) {
  const std::vector<std::string> columns{"record",  "job",        "device", "workload",
                                         "cache",   "template",   "config", "role",
                                         "outcome", "latency_us", "error",  "message"};
  TextTable table(columns);
  for (const ordered_json& trial : trials) {
    std::vector<std::string> row;
    for (const std::string& name : columns) row.push_back(trial_cell(trial, name));
    table.add(row);
  }
  return table.csv();
}

/// A table for each task, since a workload's text is too long for a column.
std::string trials_text(const ordered_json& trials) {
  const TextTable empty({">Record", ">Job", "Outcome", ">us", "Template", "Config", "Message"});
  std::map<std::string, TextTable> tables;
  for (const ordered_json& trial : trials) {
    const auto cell = [&](const char* name) { return trial_cell(trial, name); };
    const std::string heading =
        fmt::format("{}, {} cache: {}", cell("device"), cell("cache"), cell("workload"));
    const std::string role = cell("role") == "baseline" ? " (baseline)" : "";
    tables.try_emplace(heading, empty)
        .first->second.add({cell("record"), cell("job"), cell("outcome"), cell("latency_us"),
                            cell("template") + role, cell("config"), cell("message")});
  }
  std::string text;
  for (const auto& [heading, table] : tables) {
    text += fmt::format("{}{}\n{}", text.empty() ? "" : "\n", heading, table.text());
  }
  return text.empty() ? "No trials match.\n" : text;
}

}  // namespace

std::string only_workload_of(const CommonFlags& common, const Source& source) {
  const TaskList list = import_tasks(source.bytes, source.options, common.catalogue.operators);
  if (list.tasks.size() != 1) {
    bad_input("{} has {} tasks; name a job, from `tunectl jobs`", source.name, list.tasks.size());
  }
  return to_text(list.tasks.front().workload);
}

int64_t latest_job_of(const CommonFlags& common, const Source& source) {
  const DocumentFields filter{{"workload", only_workload_of(common, source)}, {"limit", "1"}};
  const ordered_json trials =
      ordered_json::parse(fetch_document(*common.open(), "trials", filter)).at("trials");
  if (trials.empty())
    fail(ErrorKind::kNotFound, "{} has not been tuned; run `tunectl submit`", source.name);
  return std::stoll(trials.front().at("job").get<std::string>());
}

void run_trials(const CommonFlags& common, const TrialsFlags& flags) {
  const std::unique_ptr<Store> store = common.open();
  DocumentFields filter{{"workload", flags.workload},
                        {"outcome", flags.outcome},
                        {"template", flags.template_name},
                        {"limit", std::to_string(flags.limit)}};
  if (flags.job) filter["job"] = std::to_string(*flags.job);
  std::vector<Device> named;
  if (!common.device.empty())
    filter["device"] = device_name(named.emplace_back(find_device(*store, common.device)));
  const ordered_json document =
      ordered_json::parse(fetch_document(*store, "trials", filter, named));
  const ordered_json& trials = document.at("trials");
  if (std::ssize(trials) == flags.limit) {
    fmt::print(stderr, "note: these are the latest {} trials; --limit changes that\n", flags.limit);
  }
  if (flags.t4) return print_json(t4_results(trials));
  if (common.json) return print_json(document);
  fmt::print("{}", flags.csv ? trials_csv(trials) : trials_text(trials));
}

}  // namespace hone
