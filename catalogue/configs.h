// Which of a template's configs are legal.
#pragma once

#include <functional>
#include <span>

#include "catalogue/template.h"

namespace hone {

struct Candidate {
  const Template* family = nullptr;
  Config config;
};

/// The whole check, for a config from anywhere: the template applies, the config gives each knob
/// one of its values, and the kernel fits the device.
Objection why_illegal(const Template& family, const Workload& workload, const Device& device,
                      const Config& config);

/// The product of the knobs' numbers of values.
int64_t count_configs(std::span<const Knob> knobs);
bool is_too_many_to_list(const Template& family, std::span<const Knob> knobs);

/// A config that a person typed, with its names in the letter case of the template's knobs.
Config spelt_as_knobs(const Config& config, std::span<const Knob> knobs);

/// Every legal config, in a fixed order, or a sample if there are too many to list; none if the
/// template does not apply.
std::vector<Config> legal_configs(const Template& family, const Workload& workload,
                                  const Device& device);
void visit_legal_configs(const Template& family, const Workload& workload, const Device& device,
                         const std::function<void(const Config&)>& visit);

}  // namespace hone
