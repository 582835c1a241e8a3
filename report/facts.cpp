#include "report/facts.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "report/causes.h"
#include "report/history.h"
#include "report/job_json.h"
#include "report/nearest.h"
#include "schedule_db/serving.h"
#include "schedule_db/wire.h"
#include "workload/portable/values.h"
#include "workload/wire.h"

namespace hone {
namespace {

using nlohmann::ordered_json;

constexpr size_t kNearestShown = 3;

/// Counts the legal configs, and groups the others by the limit that they break.
void add_space_facts(ordered_json& facts, const Template& family, const Workload& workload,
                     const Device& device) {
  const std::vector<Knob> knobs = family.knobs(workload, device);
  // Of too many to list, some are drawn at random.
  constexpr int64_t kLookedAt = 20'000;
  const int64_t all = count_configs(knobs);
  const bool is_sampled = is_too_many_to_list(family, knobs);
  const int64_t configs = is_sampled ? kLookedAt : all;
  int64_t legal = configs;
  CauseTally limits;
  Config config;
  for (int64_t index = 0; index < configs; ++index) {
    auto rest = is_sampled ? portable::scramble(index + 1) % all : index;
    for (const Knob& knob : knobs) {
      config[knob.name] = knob.values[rest % knob.values.size()];
      rest /= knob.values.size();
    }
    if (const Objection objection = family.check(workload, device, config)) {
      limits.add("", *objection);
      --legal;
    }
  }
  if (is_sampled) facts["sampled"] = {{"configs", configs}, {"of", all}};
  facts["knobs"] = ordered_json::object();
  for (const Knob& knob : knobs) facts["knobs"][knob.name] = knob.values;
  facts["legal_configs"] = legal;
  facts["ruled_out"] = ordered_json::array();
  for (const CountedCause& limit : limits.commonest_first()) {
    facts["ruled_out"].push_back({{"configs", limit.count}, {"message", limit.message}});
  }
}

ordered_json template_facts(const Catalogue& catalogue, const Workload& workload,
                            const Device& device, std::span<const TrialSummary> trials) {
  ordered_json list = ordered_json::array();
  for (const Template* family : catalogue.templates) {
    const Objection objection = family->why_not_for(workload, device);
    ordered_json facts{{"template", family->name()}, {"applies", !objection}};
    if (objection) {
      facts["reason"] = *objection;
    } else {
      facts["trials"] = std::ranges::count(trials, family->name(), &TrialSummary::template_name);
      if (const TrialSummary* fastest = fastest_of(trials, family->name())) {
        facts["fastest"] = {{"record", fastest->id}, {"latency_us", fastest->latency_us}};
      }
    }
    list.push_back(facts);
  }
  return list;
}

ordered_json nearest_facts(const ScheduleReader& database, const TaskKey& key) {
  ordered_json list = ordered_json::array();
  for (const Record& record : nearest_records(database, key, kNearestShown)) {
    ordered_json differs = ordered_json::array();
    for (const auto& [field, wanted, stored] : differences(key, record.key)) {
      differs.push_back({{"field", field}, {"wanted", wanted}, {"stored", stored}});
    }
    list.push_back({{"workload", to_text(record.key.workload)},
                    {"latency_us", record.result.latency_us},
                    {"differs", differs}});
  }
  return list;
}

}  // namespace

std::optional<Recipe> recipe_of(const Catalogue& catalogue,
                                const std::optional<std::string>& artifact, const Record& trial,
                                const Device& device) {
  if (artifact) return parse_artifact(*artifact);
  return catalogue.recipe(trial.template_name, trial.key.workload, device, trial.config);
}

ordered_json trial_facts(const ScheduleReader& database, const Record& trial,
                         const Device& device) {
  ordered_json facts = trial_json(trial);
  facts["kernels"] = ordered_json::array();
  const std::optional<Recipe> recipe = recipe_of(
      catalogue_for(database, trial), database.artifact(trial.artifact_hash), trial, device);
  if (recipe && device.kind == DeviceKind::kCuda) {
    for (const Kernel& kernel : recipe->launch) {
      facts["kernels"].push_back({{"entry", kernel.entry},
                                  {"grid", kernel.grid},
                                  {"block", kernel.block},
                                  {"cluster", kernel.cluster},
                                  {"shared_bytes", kernel.shared_bytes}});
    }
  }
  if (const authored::SharedKernel kernel = database.kernels().of(trial))
    facts["definition"] = kernel->definition_hash();
  facts["has_source"] = recipe && !recipe->source.empty();
  facts["flops"] = trial.key.workload.flops();
  facts["roofline_us"] = roofline_us(trial.key.workload, device);
  return facts;
}

ordered_json task_facts(const ScheduleReader& database, const TaskKey& key, const Device& device,
                        std::span<const TrialSummary> trials) {
  FailureTally failures;
  failures.add(trials);
  ordered_json facts{{"workload", to_text(key.workload)},
                     {"flops", key.workload.flops()},
                     {"templates", template_facts(catalogue_for(database, key.workload),
                                                  key.workload, device, trials)},
                     {"failures", failures.to_json()}};
  const Standing standing = key.imported ? database.standing(key) : served_standing(database, key);
  add_standing_json(facts, to_proto(standing));
  if (standing.best) {
    facts["best"] = trial_facts(database, *standing.best, device);
  } else {
    facts["nearest"] = nearest_facts(database, key);
    const std::string outdated = key.imported ? "" : why_outdated(database, key);
    if (!outdated.empty()) facts["message"] = outdated;
  }
  if (const auto convergence = database.convergence(key)) facts["converged"] = convergence->reason;
  return facts;
}

void add_search_spaces(ordered_json& task, const Catalogue& catalogue, const Workload& workload,
                       const Device& device) {
  for (ordered_json& facts : task["templates"]) {
    if (!facts.at("applies")) continue;
    add_space_facts(facts, *catalogue.find_template(facts.at("template").get<std::string>()),
                    workload, device);
  }
}

}  // namespace hone
