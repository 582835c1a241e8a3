#include "templates/skinny/skinny_plan.h"

#include "common/arithmetic.h"
#include "templates/support/cost.h"

namespace hone {
namespace {

constexpr int64_t kSkinnyStepBytes = 64;

int64_t skinny_steps(const Problem& problem) {
  return ceil_div(problem.c * problem.input.bytes(), kSkinnyStepBytes);
}

}  // namespace

Objection SkinnyPlan::why_not_applicable(const Problem& problem, const Device& device) {
  if (auto objection = needs_tensor_cores(problem, device)) return objection;
  if (!problem.is_matrix() || problem.rows() > 16) return "it is for matrices of at most 16 rows";
  if (problem.zero_points.input || problem.zero_points.weights) {
    return "it takes no zero point but the output's";
  }
  for (const Operand* operand : {&problem.input, &problem.weights}) {
    if (operand->vector_width(problem.c) * operand->bytes() != 16) {
      return "it needs each row's and each channel's terms together, in vectors of 16 bytes";
    }
  }
  return std::nullopt;
}

std::vector<Knob> SkinnyPlan::knobs(const Problem& problem, const Device& /*device*/) {
  const int64_t steps = skinny_steps(problem);
  return {{"tile_n", sizes_up_to({8, 16, 32}, problem.k)},
          {"warps", sizes_up_to({1, 2, 3, 4, 6, 8, 9, 12, 16}, steps)},
          {"depth", sizes_up_to({1, 2, 3, 4, 6, 8, 9, 12}, steps)}};
}

SkinnyPlan::SkinnyPlan(const Problem& problem, const Device& device, const Config& config)
    : problem_(problem),
      device_(device),
      tile_n_(knob(config, "tile_n")),
      warps_(knob(config, "warps")),
      depth_(knob(config, "depth")),
      steps_(skinny_steps(problem)),
      rounds_(ceil_div(steps_, warps_ * depth_)) {}

int64_t SkinnyPlan::tiles() const { return ceil_div(problem_.k, tile_n_); }

int64_t SkinnyPlan::write_turns() const { return ceil_div(problem_.rows() * tile_n_, 32 * warps_); }

int64_t SkinnyPlan::registers() const {
  const int64_t octets = tile_n_ / 8;
  return (problem_.strict() ? 40 : 20) + 10 * octets + write_turns() +
         4 * depth_ * (octets + ceil_div(problem_.rows(), 8));
}

Objection SkinnyPlan::objection() const {
  if (problem_.gated() && tile_n_ % kGateColumns != 0)
    return "a tile must hold its gates' partners";
  if ((warps_ - 1) * depth_ >= steps_) return "a warp would have no terms";
  if (4 * rounds_ * warps_ * depth_ > 5 * steps_) return "too much of its last round is empty";
  if (rounds_ > 1 && depth_ * tile_n_ < 32) return "a warp would read too little at a time";
  return check_launch(device_, problem_.groups * tiles(), 32 * warps_, 0, registers());
}

Estimate SkinnyPlan::estimate() const {
  const double rows = real(problem_.rows()), warps = real(warps_), rounds = real(rounds_);
  const double round_bytes = real(warps_ * depth_ * kSkinnyStepBytes);  // Of a row or a channel.
  Estimate estimate{.blocks = real(problem_.groups * tiles()),
                    .threads = 32 * warps,
                    .shared_bytes = 4 * warps * rows * real(tile_n_ | 8),
                    .registers = real(registers()),
                    .tile_m = 16,
                    .tile_n = real(tile_n_),
                    .tile_k = round_bytes / real(problem_.input.bytes()),
                    .steps = rounds,
                    .stages = real(depth_),
                    .split = warps};
  const double multiply_adds = 16 * estimate.tile_n * rounds * estimate.tile_k;
  estimate.useful_share =
      real(problem_.outputs()) * real(problem_.c) / (estimate.blocks * multiply_adds);
  const double line_bytes = real(problem_.c * problem_.input.bytes());
  const double per_octet = problem_.strict() ? 32 : problem_.input.bytes() == 4 ? 7 : 3;
  const double instructions = 40 + rounds * real(depth_) * (4 + per_octet * estimate.tile_n / 8) +
                              real(write_turns()) * (2 * warps + epilogue_instructions(problem_));
  complete_estimate(
      estimate,
      {.tiles = estimate.blocks,
       .arithmetic_cycles =
           multiply_adds / mma_multiply_adds_per_cycle(device_, problem_.precision),
       .shared_cycles = line_bytes * (estimate.tile_n + rows) / 64,
       .issue_cycles = instructions * warps / 4,
       .load_bytes = line_bytes * (estimate.tile_n + rows / 2),
       .serial_cycles = 350 + 500 * rounds + 3 * instructions,
       .prologue_cycles = 400,
       .early_bytes = problem_.constant_weights ? line_bytes * estimate.tile_n / rounds : 0},
      problem_, device_);
  return estimate;
}

void SkinnyPlan::build(Program& program) const {
  program.recipe().arithmetic = tensor_arithmetic(problem_.precision);
  program.launch(
      problem_,
      {.name = kName,
       .files = {kKernelFiles.begin(), kKernelFiles.end()},
       .parameters = {{"TILE_N", tile_n_}, {"DEPTH", depth_}, {"MOST_ROWS", problem_.rows()}},
       .blocks = problem_.extents().groups * tiles(),
       .threads = 32 * warps_,
       .takes_prefetch_hint = true});
}

}  // namespace hone
