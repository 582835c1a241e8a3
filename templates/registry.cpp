#include "templates/registry.h"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "common/error.h"
#include "common/hash.h"
#include "templates/cpu/cpu_template.h"
#include "templates/depthwise/depthwise_plan.h"
#include "templates/gemv/gemv_plan.h"
#include "templates/hopper/hopper_plan.h"
#include "templates/mma/mma_plan.h"
#include "templates/patch/patch_plan.h"
#include "templates/simt/simt_plan.h"
#include "templates/winograd/winograd_plan.h"

namespace hone {
namespace {

Candidate least_estimate(const Workload& workload, const Device& device,
                         const RecipeFilter& accept) {
  Candidate best;
  double best_us = std::numeric_limits<double>::infinity();
  std::vector<std::string> reasons;
  for (const Template* family : all_templates()) {
    const Objection objection = family->why_not_applicable(workload, device);
    reasons.push_back(
        fmt::format("{}: {}", family->name(),
                    objection.value_or(accept ? "no config fits the device and the options"
                                              : "no config fits the device")));
    visit_legal_configs(*family, workload, device, [&](const Config& config) {
      const double us = family->estimate(workload, device, config).latency_us;
      if (us >= best_us || (accept && !accept(family->recipe(workload, device, config)))) return;
      best_us = us;
      best = {family, config};
    });
  }
  if (best.family == nullptr) {
    bad_input("no template serves \"{}\" on {} ({})", to_text(workload), device_name(device),
              fmt::join(reasons, "; "));
  }
  return best;
}

}  // namespace

std::span<const Template* const> all_templates() {
  static const std::array templates{
      &family_of<HopperPlan>(),    &family_of<MmaPlan>(),
      &family_of<SimtPlan>(),      &family_of<PatchPlan>(),
      &family_of<DepthwisePlan>(), &family_of<WinogradPlan>(),
      &family_of<GemvPlan>(),      &cpu_template(),
  };
  return templates;
}

const Template* find_template(std::string_view name) {
  const auto templates = all_templates();
  const auto found = std::ranges::find(templates, name, &Template::name);
  return found == templates.end() ? nullptr : *found;
}

const std::string& templates_hash() {
  static const std::string hash = [] {
    std::string text;
    for (const Template* family : all_templates()) {
      text += fmt::format("{} {} {}\n", family->name(), family->hash(), family->epoch());
    }
    return content_hash(text);
  }();
  return hash;
}

Objection why_illegal(const Template& family, const Workload& workload, const Device& device,
                      const Config& config) {
  if (auto objection = family.why_not_applicable(workload, device)) return objection;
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
  if (family.why_not_applicable(workload, device)) return;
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

Candidate fallback(const Workload& workload, const Device& device) {
  return least_estimate(workload, device, {});
}

NamedRecipe fallback_recipe(const Workload& workload, const Device& device,
                            const RecipeFilter& accept) {
  Candidate best = fallback(workload, device);
  if (!accept(best.family->recipe(workload, device, best.config))) {
    best = least_estimate(workload, device, accept);
  }
  return {std::string(best.family->name()), best.config,
          best.family->recipe(workload, device, best.config)};
}

}  // namespace hone
