// The templates of this build, and the questions that span them.
#pragma once

#include <functional>
#include <span>

#include "templates/template.h"
#include "workload/named_recipe.h"

namespace hone {

struct Candidate {
  const Template* family = nullptr;
  Config config;
};

std::span<const Template* const> all_templates();
/// Null if there is none of that name.
const Template* find_template(std::string_view name);
/// Changes whenever any template's hash or epoch does.
const std::string& templates_hash();

/// The whole check, for a config from anywhere: the template applies, the config gives each knob
/// one of its values, and the kernel fits the device.
Objection why_illegal(const Template& family, const Workload& workload, const Device& device,
                      const Config& config);

/// Every legal config, in a fixed order; none if the template does not apply.
std::vector<Config> legal_configs(const Template& family, const Workload& workload,
                                  const Device& device);
void visit_legal_configs(const Template& family, const Workload& workload, const Device& device,
                         const std::function<void(const Config&)>& visit);

/// The legal candidate with the least estimated time. Throws kBadInput, with each template's
/// reason, if there is none.
Candidate fallback(const Workload& workload, const Device& device);
/// The same, among those whose recipe `accept` takes.
NamedRecipe fallback_recipe(const Workload& workload, const Device& device,
                            const RecipeFilter& accept);

}  // namespace hone
