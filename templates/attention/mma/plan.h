// Attention with mma.sync, in every precision.
#pragma once

#include "common/arithmetic.h"
#include "templates/attention/gpu_recipe.h"

namespace hone {

class MmaAttentionPlan {
 public:
  static constexpr std::string_view kName = "attention_mma";
  static constexpr auto kKernelFiles = std::to_array<std::string_view>(
      {"device/mma_ptx.cuh", "attention/mma/layout.cuh", "attention/rows.cuh", "attention/mask.cuh",
       "attention/mma/multiplier.cuh", "attention/mma/kernel.cuh"});
  static constexpr auto kFiles =
      joined(kGpuAttentionFiles, kKernelFiles,
             std::to_array<std::string_view>({"attention/mma/plan.cpp"}));
  static constexpr int kMends = 0;

  static Objection why_not_applicable(const Attention& op, const Device& device);
  static std::vector<Knob> knobs(const Attention& op, const Device& device);

  MmaAttentionPlan(const Attention& op, const Device& device, const Config& config);
  Objection objection() const;
  Estimate estimate() const;
  Recipe recipe(const AttentionSizes& at) const;

 private:
  int64_t bytes() const { return element_bytes(op_.element_type()); }
  int64_t term_bytes() const { return round_up(op_.head_size * bytes(), 32); }
  int64_t tile_rows() const { return 16 * warps_ * warp_tiles_; }
  int64_t blocks() const;
  int64_t shared_bytes() const;
  int64_t registers() const;

  const Attention& op_;
  const Device& device_;
  // The kernel explains these, under the same names in capitals.
  int64_t warps_, warp_tiles_, tile_keys_, slices_, sum_columns_;
  bool lazy_;
};

}  // namespace hone
