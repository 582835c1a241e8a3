#include "tunectl/records/t4.h"

#include <fmt/chrono.h>

#include "common/error.h"
#include "workload/trial.h"

namespace hone {
namespace {

nlohmann::ordered_json t4_result(const nlohmann::ordered_json& trial) {
  constexpr std::array<std::string_view, kOutcomeCount> kInvalidities{
      "correct", "compile", "runtime", "runtime", "correctness", "timeout", "constraints"};
  const Outcome outcome = parse_outcome(trial.at("outcome").get<std::string>());
  const int64_t unix_ms = trial.at("created_unix_ms");
  auto runtimes = nlohmann::ordered_json::array(), measurements = nlohmann::ordered_json::array();
  if (outcome == Outcome::kOk) {
    runtimes.push_back(trial.at("latency_us").get<double>() / 1000);
    measurements.push_back({{"name", "time"}, {"value", runtimes.back()}, {"unit", "ms"}});
  }
  measurements.push_back({{"name", "template"}, {"value", trial.at("template")}, {"unit", ""}});
  return {{"timestamp",
           fmt::format("{:%F %T}.{:03}+00:00", fmt::gmtime(unix_ms / 1000), unix_ms % 1000)},
          {"configuration", trial.at("config")},
          {"times", {{"compilation_time", trial.at("compile_ms")}, {"runtimes", runtimes}}},
          {"invalidity", kInvalidities.at(static_cast<size_t>(outcome))},
          {"correctness", outcome == Outcome::kOk ? 1 : 0},
          {"measurements", measurements},
          {"objectives", {"time"}}};
}

}  // namespace

nlohmann::ordered_json t4_results(const nlohmann::ordered_json& trials) {
  auto results = nlohmann::ordered_json::array();
  for (const nlohmann::ordered_json& trial : trials) {
    for (const char* key : {"device", "workload", "cache"}) {
      if (trial.at(key) == trials.front().at(key)) continue;
      bad_input(
          "T4 holds one problem's results, and these differ in their {}; name a kernel file, or "
          "pass "
          "--workload, --device or --job",
          key);
    }
    results.push_back(t4_result(trial));
  }
  return {{"schema_version", "1.0.0"},
          {"metadata", {{"timeunit", "milliseconds"}}},
          {"results", results}};
}

}  // namespace hone
