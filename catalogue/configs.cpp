#include "catalogue/configs.h"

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

void visit_legal_configs(const Template& family, const Workload& workload, const Device& device,
                         const std::function<void(const Config&)>& visit) {
  if (family.why_not_for(workload, device)) return;
  const std::vector<Knob> knobs = family.knobs(workload, device);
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
