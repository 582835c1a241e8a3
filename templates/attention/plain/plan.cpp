#include "templates/attention/plain/plan.h"

#include "templates/attention/cost.h"

namespace hone {

Objection PlainAttentionPlan::why_not_applicable(const Attention& /*op*/, const Device& device) {
  return needs_gpu(device, 61);
}

std::vector<Knob> PlainAttentionPlan::knobs(const Attention& /*op*/, const Device& /*device*/) {
  return {{"warps", {2, 4, 8}}};
}

PlainAttentionPlan::PlainAttentionPlan(const Attention& op, const Device& device,
                                       const Config& config)
    : op_(op), device_(device), warps_(knob(config, "warps")) {}

Objection PlainAttentionPlan::objection() const {
  return check_launch(device_, blocks(), 32 * warps_, 0, registers());
}

Estimate PlainAttentionPlan::estimate() const {
  Estimate estimate{.blocks = real(blocks()),
                    .threads = real(32 * warps_),
                    .registers = real(registers()),
                    .tile_m = real(warps_),
                    .tile_n = real(op_.value_size),
                    .tile_k = 32,
                    .stages = 1,
                    .split = 1};
  // Each lane reads a key of its own, which takes the L1 cache a cycle.
  const double terms = real(op_.head_size), columns = real(round_up(op_.value_size, 32));
  const double bytes = (terms + columns) * element_bytes(op_.element_type());
  complete_estimate(estimate,
                    {.tiles = estimate.blocks,
                     .mean_steps = mean_steps(op_, 1, 32),
                     .most_steps = real(ceil_div(op_.keys, 32)),
                     .step = {real(warps_) * (33 * terms + 2 * columns + 100),
                              60 * terms + 20 * columns + 3000, 32 * bytes},
                     .tile = {.serial_cycles = 1000, .bytes = real(warps_) * bytes},
                     .start_cycles = 2500},
                    op_, device_);
  return estimate;
}

Recipe PlainAttentionPlan::recipe(const AttentionSizes& at) const {
  Recipe recipe =
      gpu_attention_recipe(at, device_,
                           {.name = kName,
                            .files = {kKernelFiles.begin(), kKernelFiles.end()},
                            .blocks = ceil_div(at.batch * at.queries * op_.heads, warps_),
                            .threads = 32 * warps_});
  recipe.arithmetic = "fp32";
  recipe.alignment_bytes = op_.additive ? 4 : element_bytes(op_.element_type());
  return recipe;
}

}  // namespace hone
