// Makes a Template for attention from a plan class. That is as in support/family.h, but it takes an
// Attention for a Problem, and has `Recipe recipe(const AttentionSizes&) const` in place of
// `build`.
#pragma once

#include "templates/attention/constants.h"
#include "templates/support/family.h"

namespace hone {

struct AttentionFamilies {
  static constexpr int kMends = 0;

  static Objection why_not_for(const Workload& workload) {
    if (workload.as<Attention>() == nullptr) return "it is for attention";
    return std::nullopt;
  }
  static const Attention& subject(const Workload& workload) { return *workload.as<Attention>(); }
  static Recipe recipe(const auto& plan, const Workload& workload, const Device& /*device*/) {
    return plan.recipe(AttentionSizes(workload));
  }
};

template <class Plan>
const Template& attention_family() {
  return family_of<Plan, AttentionFamilies>();
}

}  // namespace hone
