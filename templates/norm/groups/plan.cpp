#include "templates/norm/groups/plan.h"

#include <algorithm>

namespace hone {
namespace {

/// A block's lines are so many vectors long at most, so that few channels' moments leave it.
constexpr int64_t kMostAcross = 16;

}  // namespace

Objection GroupsNormPlan::why_not_applicable(const Norm& op, const Device& device) {
  if (op.kind != NormKind::kGroup) return "it is for group norms";
  return needs_gpu(device, 61);
}

std::vector<Knob> GroupsNormPlan::knobs(const Norm& /*op*/, const Device& /*device*/) {
  return {{"threads", {128, 256, 512}}, {"batch", {2, 4, 8}}, {"occupancy", {1, 2, 4, 8}}};
}

GroupsNormPlan::GroupsNormPlan(const Norm& op, const Device& device, const Config& config)
    : op_(op),
      device_(device),
      threads_(knob(config, "threads")),
      batch_(knob(config, "batch")),
      bands_(ceil_div(op.channels / norm_vector(op), kMostAcross)),
      across_(ceil_div(op.channels / norm_vector(op), bands_)),
      parts_(std::clamp<int64_t>(
          knob(config, "occupancy") * device.multiprocessors / (op.samples * bands_), 1, slabs())) {
}

int64_t GroupsNormPlan::registers() const {
  return 32 + 4 * norm_vector(op_) + 4 * batch_ * (op_.residual == NormResidual::kNone ? 1 : 2);
}

Objection GroupsNormPlan::objection() const {
  return check_launch(device_, std::max(blocks(), op_.samples * op_.groups), threads_, 0,
                      registers());
}

Estimate GroupsNormPlan::estimate() const {
  const double steps = real(ceil_div(slabs(), parts_));
  Estimate estimate{.blocks = real(blocks()),
                    .threads = real(threads_),
                    .registers = real(registers()),
                    .tile_m = real(slab_pixels()),
                    .tile_n = real(across_ * norm_vector(op_)),
                    .steps = steps,
                    .stages = real(batch_),
                    .split = real(parts_)};
  estimate.useful_share =
      real(op_.elements()) / (estimate.blocks * steps * estimate.tile_m * estimate.tile_n);
  const double moments = real(op_.samples * op_.channels * parts_);
  complete_norm_estimate(estimate, 1.5 * real(op_.least_traffic_bytes()) + 64 * moments,
                         2 * steps * (900 + 120 * real(batch_)) + 40 * real(threads_ / across_),
                         device_);
  estimate.latency_us += 2 * pass_us(device_, 0);
  return estimate;
}

Recipe GroupsNormPlan::recipe(const SizeFormula& samples) const {
  const int64_t entries = op_.group_channels() * parts_, groups = op_.samples * op_.groups;
  const int64_t mergers = std::min<int64_t>(round_up(ceil_div(entries, 4), 32), 1024);
  Recipe recipe = gpu_norm_recipe(op_, device_,
                                  {{"THREADS", threads_},
                                   {"ACROSS", across_},
                                   {"BATCH", batch_},
                                   {"PARTS", parts_},
                                   {"MERGERS", mergers}},
                                  "norm/groups/kernel.cuh");
  recipe.workspace_bytes = groups * (1 + entries) * 16;
  const SizeFormula all_blocks = samples * (bands_ * parts_);
  add_norm_launch(recipe, device_, "hone_norm_part_moments", all_blocks, threads_);
  add_norm_launch(recipe, device_, "hone_norm_group_moments", samples * op_.groups, mergers);
  add_norm_launch(recipe, device_, "hone_norm_outputs", all_blocks, threads_);
  return recipe;
}

}  // namespace hone
