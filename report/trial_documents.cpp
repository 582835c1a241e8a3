// The documents about trials.
#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "common/error.h"
#include "common/suggestion.h"
#include "common/text.h"
#include "report/facts.h"
#include "report/job_json.h"
#include "report/request.h"

namespace hone {

using nlohmann::ordered_json;

namespace {

constexpr int64_t kTrialsListed = 1'000;

Record requested_trial(const DocumentRequest& request) {
  const int64_t id = request.required_number("trial");
  std::vector<Record> found = request.sources.database.trials({.id = id});
  if (found.empty())
    fail(ErrorKind::kNotFound, "there is no trial {}; `tunectl trials` lists them", id);
  return std::move(found.front());
}

/// For a filter that matched nothing. A template that this build has lost may still have trials.
void refuse_unknown_names(const ScheduleReader& database, const TrialFilter& filter) {
  if (filter.job && !database.job(*filter.job)) {
    fail(ErrorKind::kNotFound, "there is no job {}; `tunectl jobs` lists them", *filter.job);
  }
  const std::string& name = filter.template_name;
  if (name.empty() || is_vendor_library(name) ||
      database.catalogue().find_template(name) != nullptr ||
      !database.trials({.template_name = name, .limit = 1}).empty()) {
    return;
  }
  std::vector<std::string> known{"cudnn", "cublaslt"};
  for (const Template* family : database.catalogue().templates) known.emplace_back(family->name());
  bad_input("unknown template \"{}\"{}; use one of {}", clean_text(name, 60),
            did_you_mean(name, known), fmt::join(known, ", "));
}

}  // namespace

ordered_json trials_document(const DocumentRequest& request) {
  TrialFilter filter{.device = request.text("device"),
                     .job = request.number("job"),
                     .template_name = request.text("template"),
                     .limit = request.number("limit").value_or(kTrialsListed)};
  if (filter.limit > request.sources.most_trials) {
    bad_input("a server lists at most {} trials at once; filter them, or read its file with --db",
              request.sources.most_trials);
  }
  if (!request.text("workload").empty())
    filter.workload = request.catalogue().operators.parse(request.text("workload"));
  if (!request.text("outcome").empty()) filter.outcome = parse_outcome(request.text("outcome"));
  ordered_json document{{"trials", ordered_json::array()}};
  for (const Record& trial : request.sources.database.trials(filter)) {
    document["trials"].push_back(trial_json(trial));
  }
  if (document["trials"].empty()) refuse_unknown_names(request.sources.database, filter);
  return document;
}

ordered_json trial_document(const DocumentRequest& request) {
  const Record trial = requested_trial(request);
  return trial_facts(request.sources.database, trial, request.device(trial.key.device));
}

ordered_json source_document(const DocumentRequest& request) {
  const Record trial = requested_trial(request);
  const std::optional<Recipe> recipe =
      recipe_of(catalogue_for(request.sources.database, trial),
                request.sources.database.artifact(trial.artifact_hash), trial,
                request.device(trial.key.device));
  if (!recipe || recipe->source.empty()) {
    fail(ErrorKind::kNotFound, "trial {} has no source: {}", trial.id,
         is_vendor_library(trial.template_name)
             ? "it is a library call"
             : "it was in no final, and no template of this build makes it");
  }
  return {{"record", trial.id},
          {"as_measured", !trial.stale || !trial.artifact_hash.empty()},
          {"source", recipe->source}};
}

}  // namespace hone
