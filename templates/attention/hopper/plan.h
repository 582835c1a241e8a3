// Attention for sm_90: TMA, wgmma, and a softmax that runs beside the products.
#pragma once

#include "common/arithmetic.h"
#include "templates/attention/gpu_recipe.h"

namespace hone {

class HopperAttentionPlan {
 public:
  static constexpr std::string_view kName = "attention_hopper";
  static constexpr auto kKernelFiles = std::to_array<std::string_view>(
      {"hopper/ptx.cuh", "hopper/wgmma.cuh", "attention/hopper/ptx.cuh", "attention/split.cuh",
       "attention/hopper/layout.cuh", "attention/rows.cuh", "attention/mask.cuh",
       "attention/hopper/producer.cuh", "attention/hopper/multiplier.cuh",
       "attention/hopper/writers.cuh", "attention/hopper/kernel.cuh"});
  static constexpr auto kFiles = joined(
      kGpuAttentionFiles, kKernelFiles,
      std::to_array<std::string_view>({"attention/hopper/plan.cpp", "attention/hopper/knobs.cpp",
                                       "attention/hopper/recipe.cpp", "hopper/operands.cpp"}));
  static constexpr int kMends = 0;

  static Objection why_not_applicable(const Attention& op, const Device& device);
  static std::vector<Knob> knobs(const Attention& op, const Device& device);

  HopperAttentionPlan(const Attention& op, const Device& device, const Config& config);
  Objection objection() const;
  Estimate estimate() const;
  Recipe recipe(const AttentionSizes& at) const;

 private:
  /// The value of the knob `stages` that gives each step its own, so that no producer is needed.
  static constexpr int64_t kStageForEachStep = 0;

  /// Objects to a config that is another one over again, or that the kernel has no way to run.
  Objection check_knobs() const;
  void share_out_registers();

  int64_t panels(int64_t columns) const { return ceil_div(2 * columns, span_); }
  int64_t tile_queries() const { return warpgroups_ * (64 / pack_); }
  int64_t query_tiles() const { return ceil_div(op_.queries, tile_queries()); }
  int64_t block_steps() const { return ceil_div(steps_, split_); }
  int64_t blocks() const;
  int64_t barriers_offset() const;
  int64_t shared_bytes() const { return barriers_offset() + 16 * (q_stages_ + 2 * stages_) + 8; }
  int64_t needed_registers() const;
  std::vector<SizedMap> tensor_maps(const AttentionSizes& at) const;

  const Attention& op_;
  const Device& device_;
  // The kernel explains these, under the same names in capitals.
  int64_t warpgroups_, tile_keys_, occupancy_, split_, multicast_, pack_, slices_, span_;
  bool persistent_, overlap_, turns_, lazy_, has_producer_;
  int64_t sum_columns_, steps_, tiles_, stages_, q_stages_;
  int64_t threads_ = 0, consumer_registers_ = 0, producer_registers_ = 0;
};

}  // namespace hone
