// Makes a Template for attention from a plan class. That is as in support/family.h, but it takes an
// Attention for a Problem, and has `Recipe recipe(const AttentionSizes&) const` in place of
// `build`.
#pragma once

#include "templates/attention/constants.h"
#include "templates/support/family.h"

namespace hone {

/// Wrong results mended in the files that attention's families share. Each raises all their epochs.
inline constexpr int kAttentionMends = 0;

template <class Plan>
class AttentionFamily final : public Template {
 public:
  std::string_view name() const override { return Plan::kName; }
  const std::string& hash() const override { return hash_; }
  int epoch() const override { return 1 + kSharedMends + kAttentionMends + Plan::kMends; }
  bool takes_ranges() const override { return true; }

  Objection why_not_applicable(const Workload& workload, const Device& device) const override {
    const auto* op = workload.as<Attention>();
    return op == nullptr ? "it is for attention" : Plan::why_not_applicable(*op, device);
  }
  std::vector<Knob> knobs(const Workload& workload, const Device& device) const override {
    return Plan::knobs(*workload.as<Attention>(), device);
  }
  Objection check(const Workload& workload, const Device& device,
                  const Config& config) const override {
    return Plan(*workload.as<Attention>(), device, config).objection();
  }
  Estimate estimate(const Workload& workload, const Device& device,
                    const Config& config) const override {
    return Plan(*workload.as<Attention>(), device, config).estimate();
  }
  Recipe recipe(const Workload& workload, const Device& device,
                const Config& config) const override {
    return Plan(*workload.as<Attention>(), device, config).recipe(AttentionSizes(workload));
  }

 private:
  std::string hash_ = hash_of_files(Plan::kFiles);
};

template <class Plan>
const Template& attention_family() {
  static const AttentionFamily<Plan> family;
  return family;
}

}  // namespace hone
