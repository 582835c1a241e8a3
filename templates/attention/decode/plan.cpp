#include "templates/attention/decode/plan.h"

#include "templates/attention/cost.h"

namespace hone {

Objection DecodeAttentionPlan::why_not_applicable(const Attention& op, const Device& device) {
  if (auto objection = needs_gpu(device, op.precision == Precision::kFp16 ? 75 : 80)) {
    return objection;
  }
  if (element_bytes(op.element_type()) != 2) return "it is for fp16 and bf16";
  if (op.group() * op.queries > 64) return "it is for at most 64 queries to a head of keys";
  return needs_whole_vectors(op);
}

std::vector<Knob> DecodeAttentionPlan::knobs(const Attention& op, const Device& device) {
  const int64_t slices = ceil_div(op.keys, 16);
  const bool has_clusters = device.compute_capability >= 90;
  return {{"warps", sizes_up_to({1, 2, 4, 8, 16}, slices)},
          {"depth", sizes_up_to({1, 2, 4}, slices)},
          {"split", sizes_up_to({1, 2, 3, 4, 6, 8}, has_clusters ? slices / 2 : 1)}};
}

DecodeAttentionPlan::DecodeAttentionPlan(const Attention& op, const Device& device,
                                         const Config& config)
    : op_(op),
      device_(device),
      warps_(knob(config, "warps")),
      depth_(knob(config, "depth")),
      split_(knob(config, "split")) {}

int64_t DecodeAttentionPlan::blocks() const {
  return op_.batch * op_.kv_heads * ceil_div(op_.group() * op_.queries, 8) * split_;
}

/// Behind each warp's records, and the inbox.
int64_t DecodeAttentionPlan::barrier_offset() const {
  return warps_ * tile_rows() * (4 * op_.value_size + 16) +
         split_ * 32 * ceil_div(tile_rows() * op_.value_size / 4, split_);
}

int64_t DecodeAttentionPlan::registers() const {
  const int64_t key_words = 4 * ceil_div(op_.head_size, 32);
  const int64_t value_words = 16 * ceil_div(op_.value_size, 64);
  const int64_t for_loop = op_.keys > round_keys() ? 24 : 0;
  const int64_t for_mask = op_.additive ? 4 * depth_ + 4 : 0;
  return depth_ * (2 * key_words + value_words + 4) + key_words + value_words + 12 + for_loop +
         for_mask;
}

Objection DecodeAttentionPlan::objection() const {
  if (round_keys() >= 2 * round_up(op_.keys, 16)) return "half of its warps would have no keys";
  return check_launch(device_, blocks(), 32 * warps_, barrier_offset() + 8, registers());
}

Estimate DecodeAttentionPlan::estimate() const {
  Estimate estimate{.blocks = real(blocks()),
                    .threads = real(32 * warps_),
                    .shared_bytes = real(barrier_offset()),
                    .registers = real(std::min(registers() + 16, register_limit(32 * warps_, 1))),
                    .tile_m = 8,
                    .tile_n = real(op_.value_size),
                    .tile_k = real(16 * depth_ * warps_),
                    .stages = real(depth_),
                    .split = real(split_)};
  const double steps = real(ceil_div(op_.keys, round_keys())), warps = real(warps_);
  const double columns = real(op_.head_size + op_.value_size);
  const double work = real(depth_) * columns + 25.0;  // Of a warp in one step.
  const double merged = real(tile_rows() * op_.value_size);
  const double meeting = split_ > 1 ? 810.0 + 130.0 * real(split_) : 0;
  complete_estimate(
      estimate,
      {.tiles = estimate.blocks,
       .mean_steps = steps,
       .most_steps = steps,
       .step = {warps * work * 0.83, 220.0 + work * 2.5, 2 * columns * estimate.tile_k},
       .tile = {merged * warps * 0.16, 780.0 + merged / warps * 0.72, 4 * merged},
       .start_cycles = 2300.0 + meeting + warps * 37.0},
      op_, device_);
  return estimate;
}

Recipe DecodeAttentionPlan::recipe(const AttentionSizes& at) const {
  const SizeFormula rows = at.queries * op_.group(), row_tiles = ceil_div(rows, 8);
  return gpu_attention_recipe(at, device_,
                              {.name = kName,
                               .files = {kKernelFiles.begin(), kKernelFiles.end()},
                               .parameters = {{"ROWS", rows},
                                              {"ROW_TILES", row_tiles},
                                              {"WARPS", warps_},
                                              {"DEPTH", depth_},
                                              {"SPLIT", split_},
                                              {"BARRIERS_OFFSET", barrier_offset()}},
                               .blocks = at.batch * row_tiles * (op_.kv_heads * split_),
                               .threads = 32 * warps_,
                               .shared_bytes = barrier_offset() + 8,
                               .cluster = split_});
}

}  // namespace hone
