#include "templates/norm/rows/plan.h"

#include <cmath>

namespace hone {

Objection RowsNormPlan::why_not_applicable(const Norm& op, const Device& device) {
  if (op.kind == NormKind::kGroup) return "it is for the norms of rows";
  return needs_gpu(device, 61);
}

std::vector<Knob> RowsNormPlan::knobs(const Norm& op, const Device& device) {
  const int64_t vectors = op.channels / norm_vector(op);
  return {{"lanes", sizes_up_to({1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024}, vectors)},
          {"threads", {64, 128, 256, 512, 1024}},
          {"rows", sizes_up_to({1, 2, 4}, op.samples / (int64_t{16} * device.multiprocessors))}};
}

RowsNormPlan::RowsNormPlan(const Norm& op, const Device& device, const Config& config)
    : op_(op),
      device_(device),
      lanes_(knob(config, "lanes")),
      threads_(knob(config, "threads")),
      rows_(knob(config, "rows")),
      turns_(ceil_div(op.channels / norm_vector(op), lanes_)) {}

int64_t RowsNormPlan::registers() const {
  if (!is_held()) return 64;
  const int64_t constants = op_.has_step(StepKind::kBias) + op_.has_step(StepKind::kScale);
  const int64_t operands = op_.residual == NormResidual::kNone ? 1 : 2;
  return 32 + rows_ * (6 + operands * values()) + (is_early() ? constants * values() : 16);
}

Objection RowsNormPlan::objection() const {
  if (lanes_ > threads_) return "a row's threads must fit a block";
  if (threads_ > std::max<int64_t>(lanes_, 256)) return "a block so large has one row at a time";
  if (!is_held() && (lanes_ < 256 || rows_ > 1)) return "so long a row needs a block of its own";
  // Timed behind itself it makes no difference, but in a pass the shorter code is the quicker.
  const int64_t vectors = op_.channels / norm_vector(op_);
  if (turns_ > 1 && vectors <= 512 &&
      op_.samples * vectors <= int64_t{256} * device_.multiprocessors) {
    return "so few rows have a thread for each vector";
  }
  return check_launch(device_, blocks(), threads_, 0, registers());
}

Estimate RowsNormPlan::estimate() const {
  Estimate estimate{.blocks = real(blocks()),
                    .threads = real(threads_),
                    .registers = real(registers()),
                    .tile_m = real(block_rows()),
                    .tile_n = real(lanes_ * values()),
                    .steps = real(turns_),
                    .stages = real(rows_),
                    .split = real(lanes_)};
  estimate.useful_share =
      real(op_.elements()) / (estimate.blocks * estimate.tile_m * estimate.tile_n);
  const double sums = 2 * (30 * std::log2(real(lanes_)) + (lanes_ > 32 ? 60 : 0));
  const double loads = is_held() ? 1 : 3 * real(ceil_div(turns_, 4));
  complete_norm_estimate(estimate, real(op_.least_traffic_bytes()) * (is_held() ? 1 : 2),
                         600 * loads + real(rows_) * (sums + 20 * real(values())), device_);
  return estimate;
}

Recipe RowsNormPlan::recipe(const SizeFormula& samples) const {
  Recipe recipe = gpu_norm_recipe(op_, device_,
                                  {{"LANES", lanes_},
                                   {"THREADS", threads_},
                                   {"ROWS", rows_},
                                   {"HELD", is_held()},
                                   {"EARLY", is_early()}},
                                  "norm/rows/kernel.cuh");
  add_norm_launch(recipe, device_, "hone_norm_rows", ceil_div(samples, SizeFormula(block_rows())),
                  threads_);
  pass_samples(recipe, samples);
  return recipe;
}

}  // namespace hone
