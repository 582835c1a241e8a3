// Attention in fp32 on one CPU core.
#pragma once

#include "templates/attention/family.h"

namespace hone {

class CpuAttentionPlan {
 public:
  static constexpr std::string_view kName = "attention_cpu";
  static constexpr auto kFiles =
      std::to_array<std::string_view>({"attention/cpu/kernel.inc", "attention/cpu/plan.cpp",
                                       "attention/constants.cpp", "cpu/processor.cpp"});
  static constexpr int kMends = 0;

  static Objection why_not_applicable(const Attention& op, const Device& device);
  static std::vector<Knob> knobs(const Attention& op, const Device& device);

  CpuAttentionPlan(const Attention& op, const Device& device, const Config& config);
  Objection objection() const;
  Estimate estimate() const;
  Recipe recipe(const AttentionSizes& at) const;

 private:
  static constexpr int64_t kStepKeys = 96;
  int64_t tile_rows() const { return tile_vectors_ * device_.vector_bytes / 4; }

  const Attention& op_;
  const Device& device_;
  // attention/cpu/kernel.inc explains these, under the same names in capitals.
  int64_t tile_vectors_, lines_;
};

}  // namespace hone
