#include "catalogue/catalogue.h"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "common/error.h"
#include "common/hash.h"

namespace hone {
namespace {

Candidate least_estimate(const Catalogue& catalogue, const Workload& workload, const Device& device,
                         const RecipeFilter& accept) {
  Candidate best;
  double best_us = std::numeric_limits<double>::infinity();
  std::vector<std::string> reasons;
  for (const Template* family : catalogue.templates) {
    if (!family->knows_operator_of(workload)) continue;
    const Objection objection = family->why_not_for(workload, device);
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

const Template* Catalogue::find_template(std::string_view name) const {
  const auto found = std::ranges::find(templates, name, &Template::name);
  return found == templates.end() ? nullptr : *found;
}

std::string Catalogue::templates_hash() const {
  std::string text;
  for (const Template* family : templates) {
    text += fmt::format("{} {} {}\n", family->name(), family->hash(), family->epoch());
  }
  return content_hash(text);
}

std::optional<Recipe> Catalogue::recipe(std::string_view template_name, const Workload& workload,
                                        const Device& device, const Config& config) const {
  const Template* family = find_template(template_name);
  if (family == nullptr || why_illegal(*family, workload, device, config)) return std::nullopt;
  return family->recipe(workload, device, config);
}

Candidate Catalogue::fallback(const Workload& workload, const Device& device) const {
  return least_estimate(*this, workload, device, {});
}

NamedRecipe Catalogue::fallback_recipe(const Workload& workload, const Device& device,
                                       const RecipeFilter& accept) const {
  Candidate best = fallback(workload, device);
  if (!accept(best.family->recipe(workload, device, best.config))) {
    best = least_estimate(*this, workload, device, accept);
  }
  return {std::string(best.family->name()), best.config,
          best.family->recipe(workload, device, best.config)};
}

}  // namespace hone
