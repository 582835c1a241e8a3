// The analytic cost of a Hopper config. The bare numbers are fitted: see docs/templates.md.
#include <algorithm>
#include <cmath>

#include "common/arithmetic.h"
#include "templates/hopper/hopper_plan.h"
#include "templates/passes/relayout.h"
#include "templates/support/cost.h"

namespace hone {

Estimate HopperPlan::estimate() const {
  const double steps = real(ceil_div(steps_, split_)), area = real(tile_m_ * tile_n_);
  const double step_terms = real(bundle_ * row_bytes_ / problem_.input.bytes());
  const double tiles = real(tiles_ * cluster()), turns = real(ceil_div(tiles_, clusters_));
  Estimate estimate{.blocks = real(clusters_ * cluster()),
                    .threads = real(threads()),
                    .shared_bytes = real(shared_bytes()),
                    .registers = real(std::min(registers(), 65536 / (threads() * occupancy_))),
                    .tile_m = real(tile_m_),
                    .tile_n = real(tile_n_),
                    .tile_k = step_terms,
                    .steps = steps,
                    .stages = real(w_stages_),
                    .split = real(split_)};
  estimate.useful_share = real(problem_.outputs()) *
                          real(problem_.terms() + (problem_.shortcut ? problem_.shortcut->c : 0)) /
                          (tiles * area * steps * step_terms);

  // Loads.
  const double line_bytes = std::max(real(row_bytes_), 110.0);
  const bool straddles =
      !copies_input(problem_) && problem_.input.pixel * problem_.input.bytes() % row_bytes_ != 0;
  const double x_bytes = std::ceil(steps / real(input_steps())) * line_bytes *
                         (straddles ? 1.5 : 1) *
                         real((halo_ ? 1 : bundle_) * std::min(x_rows_, grid_rows_));
  const double w_step_bytes = real(bundle_ * parts() * std::min(tile_n_, problem_.k)) * line_bytes;
  const double w_share = resident_ ? 1 / turns : 1;
  const double ahead = std::min(real(x_stages_ * input_steps()), resident_ ? 1e9 : real(w_stages_));

  // Products.
  const bool strict = problem_.strict();
  const double products = strict ? 3 : 1;
  const double step_cycles =
      (strict ? 2.7 : 1) * area * step_terms /
      multiply_adds_per_cycle(device_, strict ? Precision::kTf32 : problem_.precision);
  const double step_reads =
      real(bundle_ * mma_m() * row_bytes_) * (1.3 + products * real(mma_n()) / 49.0) / 128;
  const double walking_cycles = unrolled() ? 98.0 : halo_ ? 470.0 : 210.0;
  const double splitting_cycles = real(bundle_) * (240.0 + 0.99 * real(sums())) / real(warpgroups_);
  const double starving_cycles = std::max(1000.0 / std::max(ahead - 1.5, 0.5) - step_cycles, 0.0) *
                                 std::max(0.0, 1 - ahead / (steps * turns));
  const double step_wait =
      starving_cycles + (strict ? splitting_cycles : std::max(8.6, walking_cycles - step_reads)) +
      (multicast_ > 1 ? 15.0 : 0) + (warpgroups_ == 1 ? 1.0 * real(step_products()) : 0);

  // Stores.
  const double moving = store_ == kDirect      ? (problem_.edges.pooling ? 4.0
                                                  : swap_                ? 5.2
                                                                         : 17.0)
                        : store_ == kStagedTma ? 0.8
                                               : 1.1;
  const double per_output = epilogue_instructions(problem_) + moving;
  const double pieces =
      store_ == kDirect ? 0 : real(2 * sums() * problem_.output.bytes() / slot_row_bytes());
  const double epilogue_cycles =
      250.0 + pieces * (store_ == kStagedTma ? 95.0 : 32.0) +
      real(sums()) * per_output * (0.37 + 0.48 * real(warpgroups_)) / real(split_);
  const double reducing_cycles = split_ > 1 ? 450.0 + 54.0 * real(split_) + area * 0.22 : 0;
  const double stored_share = (store_ == kDirect && !problem_.edges.pooling ? 2.4 : 1) +
                              (problem_.has_step(StepKind::kResidual) ? 0.59 : 0);

  TileCost cost{.tiles = tiles,
                .arithmetic_cycles = steps * step_cycles,
                .shared_cycles = steps * step_reads +
                                 0.18 * (x_bytes + (resident_ ? 0 : steps * w_step_bytes)) / 128,
                .issue_cycles = 1.6 * area * per_output / 128 / real(split_),
                .load_bytes = x_bytes + steps * w_step_bytes * w_share,
                .store_bytes = area * real(problem_.output.bytes()) / real(split_) * stored_share,
                .serial_cycles = epilogue_cycles + steps * step_wait + reducing_cycles,
                .prologue_cycles = 1100.0 + (cluster() > 1 ? 610.0 : 0),
                .early_bytes = problem_.constant_weights
                                   ? std::min(steps, real(w_stages_)) * w_step_bytes * w_share
                                   : 0,
                .cluster = real(cluster()),
                .concurrent_tiles = real(teams_),
                .extra_us = 0.42 + (multicast_ > 1 ? 0.41 : 0) + real(bundle_) * 0.016};
  if (copies_input(problem_)) {
    cost.extra_us += pass_us(device_, 2 * real(Relayout(problem_, Side::kInput, 1).part_bytes()));
  }
  if (copies_weights(problem_) && !problem_.constant_weights) {
    const Relayout copy(problem_, Side::kWeights, parts());
    cost.extra_us += pass_us(device_, real((1 + parts()) * copy.part_bytes()));
  }
  complete_estimate(estimate, cost, problem_, device_);
  return estimate;
}

}  // namespace hone
