#include "templates/gemv/gemv_plan.h"

#include <algorithm>

#include "common/arithmetic.h"
#include "templates/support/cost.h"

namespace hone {
namespace {

int64_t gemv_piece(const Problem& problem) {
  return std::min(problem.input.vector_width(problem.c), problem.weights.vector_width(problem.c));
}

}  // namespace

Objection GemvPlan::why_not_applicable(const Problem& problem, const Device& device) {
  if (auto objection = needs_gpu(device, 61)) return objection;
  if (!problem.is_matrix() || problem.rows() > 4) return "it is for matrices of at most 4 rows";
  if (problem.gated()) return "it takes no gate";
  if (problem.weights.channel != 1) return "it needs weights stored by output channel";
  if (problem.input.channel != 1) return "it needs an input stored by row";
  return std::nullopt;
}

std::vector<Knob> GemvPlan::knobs(const Problem& problem, const Device& /*device*/) {
  return {{"lanes", sizes_up_to({8, 16, 32, 64, 128, 256}, problem.c / gemv_piece(problem))},
          {"threads", {64, 128, 256}}};
}

GemvPlan::GemvPlan(const Problem& problem, const Device& device, const Config& config)
    : problem_(problem),
      device_(device),
      lanes_(knob(config, "lanes")),
      threads_(knob(config, "threads")),
      piece_(gemv_piece(problem)),
      turns_(ceil_div(problem.c, lanes_ * piece_)),
      batch_(ceil_div(turns_, ceil_div(turns_, std::min<int64_t>(8, 64 / piece_)))) {}

int64_t GemvPlan::blocks() const {
  return problem_.groups * ceil_div(problem_.k, threads_ / lanes_);
}

int64_t GemvPlan::registers() const { return 32 + 4 * batch_ * (1 + problem_.rows()); }

Objection GemvPlan::objection() const {
  if (lanes_ > threads_) return "a channel's threads must fit a block";
  return check_launch(device_, blocks(), threads_, 0, registers());
}

Estimate GemvPlan::estimate() const {
  const double threads = real(threads_), rows = real(problem_.rows());
  const double terms = real(turns_ * piece_), batches = real(ceil_div(turns_, batch_));
  Estimate estimate{.blocks = real(blocks()),
                    .threads = threads,
                    .registers = real(registers()),
                    .tile_m = rows,
                    .tile_n = real(threads_ / lanes_),
                    .tile_k = real(batch_ * lanes_ * piece_),
                    .steps = batches,
                    .stages = 1,
                    .split = real(lanes_)};
  estimate.useful_share =
      real(problem_.outputs()) * real(problem_.c) / (estimate.blocks * threads * terms * rows);
  const double widening = problem_.input.bytes() < 4 ? 1 + rows : 0;
  const double instructions = 50 + 12 * rows + terms * (rows + widening) + real(turns_) * 2 * rows;
  const double bytes = threads * terms * real(problem_.input.bytes());
  complete_estimate(estimate,
                    {.tiles = estimate.blocks,
                     .shared_cycles = bytes * (1 + rows) / 128,
                     .issue_cycles = instructions * threads / 128,
                     .load_bytes = bytes,
                     .serial_cycles = 450 * batches + 1.5 * instructions,
                     .prologue_cycles = 400},
                    problem_, device_);
  return estimate;
}

void GemvPlan::build(Program& program) const {
  program.recipe().arithmetic = problem_.integer() ? "int8" : "fp32";
  program.launch(problem_, {.name = kName,
                            .files = {"gemv/kernel.cuh"},
                            .parameters = {{"LANES", lanes_},
                                           {"PIECE", piece_},
                                           {"BATCH", batch_},
                                           {"MOST_ROWS", problem_.rows()}},
                            .blocks = problem_.extents().groups * (blocks() / problem_.groups),
                            .threads = threads_});
}

}  // namespace hone
