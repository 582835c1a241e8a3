// The documents about tasks.
#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "common/error.h"
#include "common/text.h"
#include "report/facts.h"
#include "report/history.h"
#include "report/job_json.h"
#include "report/request.h"
#include "schedule_db/wire.h"
#include "workload/range.h"

namespace hone {

using nlohmann::ordered_json;

namespace {

constexpr int64_t kKeysSearched = 100'000;
constexpr size_t kMaxSearchBytes = 1'000;

/// A word such as "c=64" must be a whole field, or it would find c=640; any other may be a part.
bool has_every_word(const TaskKey& key, std::span<const std::string_view> words) {
  const std::string text = fmt::format(" {} {} cache={} {} ", key.device, to_text(key.workload),
                                       to_text(key.cache), key.imported ? "imported" : "");
  return std::ranges::all_of(words, [&](std::string_view word) {
    const bool is_field = word.find('=') != std::string_view::npos && !word.ends_with('=');
    return text.find(is_field ? fmt::format(" {} ", word) : std::string(word)) != std::string::npos;
  });
}

std::vector<TrialSummary> chosen_trials(std::vector<TrialSummary> trials,
                                        const DocumentRequest& request) {
  if (!request.text("outcome").empty()) {
    const Outcome outcome = parse_outcome(request.text("outcome"));
    std::erase_if(trials, [&](const TrialSummary& trial) { return trial.outcome != outcome; });
  }
  const std::string order = request.text("order");
  if (order == "latest") {
    std::ranges::reverse(trials);
  } else if (order.empty() || order == "fastest") {
    std::ranges::sort(trials, {}, [](const TrialSummary& trial) {
      return std::tuple(trial.outcome, trial.latency_us, trial.id);
    });
  } else {
    bad_input("unknown order \"{}\"; use fastest or latest", clean_text(order, 60));
  }
  return trials;
}

}  // namespace

ordered_json database_document(const DocumentRequest& request) {
  const ScheduleReader& database = request.sources.database;
  const std::string search = lower_case(request.text("search"));
  if (search.size() > kMaxSearchBytes) bad_input("a search has at most {} bytes", kMaxSearchBytes);
  std::vector<TaskKey> keys = database.keys(kKeysSearched);
  ordered_json document{{"searched", keys.size()},
                        {"complete", std::ssize(keys) < kKeysSearched},
                        {"tasks", ordered_json::array()}};
  if (!search.empty()) {
    const std::vector<std::string_view> words = split(search, " \t");
    std::erase_if(keys, [&](const TaskKey& key) { return !has_every_word(key, words); });
  }
  const auto [first, end] = request.paginate(std::ssize(keys), document);
  for (int64_t index = first; index < end; ++index) {
    const TaskKey& key = keys[index];
    ordered_json row = fields_naming(key);
    row["imported"] = key.imported;
    row["shape"] = summary(key.workload);
    row["flops"] = key.workload.flops();
    add_standing_json(row, to_proto(database.standing(key)));
    document["tasks"].push_back(std::move(row));
  }
  return document;
}

ordered_json task_document(const DocumentRequest& request) {
  const ScheduleReader& database = request.sources.database;
  const TaskKey key = request.task_key();
  std::vector<TrialSummary> trials = database.summaries(key);
  ordered_json document = task_facts(database, key, request.device(key.device), trials);
  document.update(fields_naming(key));
  document["imported"] = key.imported;
  document["shape"] = summary(key.workload);
  document["convergence"] = convergence_json(trials);
  document["finalists"] = document["trials"] = ordered_json::array();
  for (const Record& entry : database.standing(key).entries) {
    document["finalists"].push_back(record_json(to_proto(entry)));
  }
  trials = chosen_trials(std::move(trials), request);
  const auto [first, end] = request.paginate(std::ssize(trials), document);
  for (int64_t index = first; index < end; ++index) {
    for (const Record& trial : database.trials({.id = trials[index].id})) {
      document["trials"].push_back(trial_json(trial));
    }
  }
  return document;
}

ordered_json explanation_document(const DocumentRequest& request) {
  const ScheduleReader& database = request.sources.database;
  const TaskKey key = request.task_key();
  const Device device = request.device(key.device);
  ordered_json document = task_facts(database, key, device, database.summaries(key));
  add_search_spaces(document, catalogue_for(database, key.workload), key.workload, device);
  return document;
}

}  // namespace hone
