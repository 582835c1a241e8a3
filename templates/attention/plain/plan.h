// Attention on the ordinary cores: the last resort, which serves every workload.
#pragma once

#include "common/arithmetic.h"
#include "templates/attention/gpu_recipe.h"

namespace hone {

class PlainAttentionPlan {
 public:
  static constexpr std::string_view kName = "attention_plain";
  static constexpr auto kKernelFiles =
      std::to_array<std::string_view>({"attention/plain/kernel.cuh"});
  static constexpr auto kFiles =
      joined(kGpuAttentionFiles, kKernelFiles,
             std::to_array<std::string_view>({"attention/plain/plan.cpp"}));
  static constexpr int kMends = 0;

  static Objection why_not_applicable(const Attention& op, const Device& device);
  static std::vector<Knob> knobs(const Attention& op, const Device& device);

  PlainAttentionPlan(const Attention& op, const Device& device, const Config& config);
  Objection objection() const;
  Estimate estimate() const;
  Recipe recipe(const AttentionSizes& at) const;

 private:
  int64_t blocks() const { return ceil_div(op_.batch * op_.heads * op_.queries, warps_); }
  int64_t registers() const { return 40 + 2 * ceil_div(op_.value_size, 32); }

  const Attention& op_;
  const Device& device_;
  int64_t warps_;
};

}  // namespace hone
