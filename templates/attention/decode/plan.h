// Attention for few queries, whose keys are split among warps and the blocks of a cluster.
#pragma once

#include "common/arithmetic.h"
#include "templates/attention/gpu_recipe.h"

namespace hone {

class DecodeAttentionPlan {
 public:
  static constexpr std::string_view kName = "attention_decode";
  static constexpr auto kKernelFiles = std::to_array<std::string_view>(
      {"device/mma_ptx.cuh", "hopper/ptx.cuh", "attention/split.cuh",
       "attention/decode/multiplier.cuh", "attention/decode/kernel.cuh"});
  static constexpr auto kFiles =
      joined(kGpuAttentionFiles, kKernelFiles,
             std::to_array<std::string_view>({"attention/decode/plan.cpp"}));
  static constexpr int kMends = 0;

  static Objection why_not_applicable(const Attention& op, const Device& device);
  static std::vector<Knob> knobs(const Attention& op, const Device& device);

  DecodeAttentionPlan(const Attention& op, const Device& device, const Config& config);
  Objection objection() const;
  Estimate estimate() const;
  Recipe recipe(const AttentionSizes& at) const;

 private:
  int64_t tile_rows() const { return std::min<int64_t>(8, op_.group() * op_.queries); }
  int64_t round_keys() const { return 16 * depth_ * warps_ * split_; }
  int64_t blocks() const;
  int64_t barrier_offset() const;
  int64_t registers() const;

  const Attention& op_;
  const Device& device_;
  // The kernel explains these, under the same names in capitals.
  int64_t warps_, depth_, split_;
};

}  // namespace hone
