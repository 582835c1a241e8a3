#include "catalogue/configs.h"
#include "common/text.h"

#include <fmt/format.h>

#include <algorithm>

namespace hone {

Objection why_illegal(const Template& family, const Workload& workload, const Device& device,
                      const Config& config) {
  if (auto objection = family.why_not_for(workload, device)) return objection;
  const std::vector<Knob> knobs = family.knobs(workload, device);
  for (const auto& [name, value] : config) {
    if (std::ranges::count(knobs, name, &Knob::name) == 0) {
      return fmt::format("{} has no knob {}", family.name(), name);
    }
  }
  for (const Knob& each : knobs) {
    const auto given = config.find(each.name);
    if (given == config.end() || !std::ranges::binary_search(each.values, given->second)) {
      return fmt::format("{} must be one of {}", each.name, fmt::join(each.values, ", "));
    }
  }
  return family.check(workload, device, config);
}

int64_t count_configs(std::span<const Knob> knobs) {
  int64_t count = 1;
  for (const Knob& knob : knobs) count *= std::ssize(knob.values);
  return count;
}

bool is_too_many_to_list(const Template& family, std::span<const Knob> knobs) {
  constexpr int64_t kMostListed = 100'000;
  return !family.predicts_time() && count_configs(knobs) > kMostListed;
}

Config spelt_as_knobs(const Config& config, std::span<const Knob> knobs) {
  Config spelt;
  for (const auto& setting : config) {
    const auto is_like = [&](const Knob& knob) {
      return lower_case(knob.name) == lower_case(setting.first);
    };
    const bool is_plain = std::ranges::count_if(knobs, is_like) == 1;
    if (!spelt
             .emplace(is_plain ? std::ranges::find_if(knobs, is_like)->name : setting.first,
                      setting.second)
             .second) {
      return config;
    }
  }
  return spelt;
}

void visit_legal_configs(const Template& family, const Workload& workload, const Device& device,
                         const std::function<void(const Config&)>& visit) {
  if (family.why_not_for(workload, device)) return;
  const std::vector<Knob> knobs = family.knobs(workload, device);
  if (is_too_many_to_list(family, knobs)) {
    for (const Config& drawn : family.sample(workload, device)) visit(drawn);
    return;
  }
  if (knobs.empty() && !family.check(workload, device, {})) visit({});
  std::vector<size_t> choices(knobs.size());
  Config config;
  std::vector<int64_t*> settings;
  settings.reserve(knobs.size());
  for (const Knob& each : knobs) settings.push_back(&(config[each.name] = each.values.front()));
  for (size_t turned = 0; turned < knobs.size();) {
    if (!family.check(workload, device, config)) visit(config);
    for (turned = 0; turned < knobs.size(); ++turned) {
      choices[turned] = (choices[turned] + 1) % knobs[turned].values.size();
      *settings[turned] = knobs[turned].values[choices[turned]];
      if (choices[turned] != 0) break;
    }
  }
}

std::vector<Config> legal_configs(const Template& family, const Workload& workload,
                                  const Device& device) {
  std::vector<Config> configs;
  visit_legal_configs(family, workload, device,
                      [&](const Config& config) { configs.push_back(config); });
  return configs;
}

}  // namespace hone
