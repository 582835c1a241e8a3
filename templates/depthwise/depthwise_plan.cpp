#include "templates/depthwise/depthwise_plan.h"

#include <algorithm>
#include <numeric>

#include "common/arithmetic.h"
#include "templates/support/cost.h"

namespace hone {
namespace {

/// The same tensors, with the groups counted as channels.
Problem as_one_group(Problem problem) {
  problem.c = problem.groups;
  problem.k *= problem.groups;
  problem.groups = 1;
  if (problem.range) {
    Extents extents = *problem.range;
    extents.groups = 1;
    problem.range = std::make_shared<Extents>(std::move(extents));
  }
  problem.input.group = problem.output.group = problem.residual.group = 0;
  problem.weights.image = problem.r * problem.s;
  return problem;
}

}  // namespace

Objection DepthwisePlan::why_not_applicable(const Problem& problem, const Device& device) {
  if (auto objection = needs_gpu(device, 61)) return objection;
  if (problem.c != 1 || problem.channels_per_group == 0 || problem.transposed) {
    return "it is for plain convolutions with one input channel for each group";
  }
  if (!problem.constant_weights) return "it needs constant weights";
  if (problem.r * problem.s > 81) return "the filter does not fit the registers";
  if (std::max({problem.stride[0], problem.stride[1], problem.dilation[0], problem.dilation[1]}) >
      1024) {
    return "it takes strides and dilations of at most 1024";
  }
  return std::nullopt;
}

std::vector<Knob> DepthwisePlan::knobs(const Problem& problem, const Device& /*device*/) {
  const Problem flat = as_one_group(problem);
  const int64_t widest =
      problem.k > 1 ? 1 : std::min(flat.input.vector_width(flat.c), flat.output_vector_width());
  return {{"tile_y", sizes_up_to({1, 2, 3, 4, 5, 8}, problem.p)},
          {"tile_x", sizes_up_to({1, 2, 3, 4, 5, 8}, problem.q)},
          {"vector", sizes_up_to({1, 2, 4, 8}, widest)},
          {"threads", {64, 128, 256}}};
}

DepthwisePlan::DepthwisePlan(const Problem& problem, const Device& device, const Config& config)
    : problem_(problem),
      device_(device),
      rows_(plan_axis(0, knob(config, "tile_y"))),
      columns_(plan_axis(1, knob(config, "tile_x"))),
      vector_(knob(config, "vector")),
      threads_(knob(config, "threads")) {}

DepthwisePlan::Axis DepthwisePlan::plan_axis(size_t axis, int64_t tile) const {
  const int64_t stride = problem_.stride[axis], dilation = problem_.dilation[axis];
  const int64_t spread = tile == 1 ? 1 : dilation / std::gcd(stride, dilation);
  const int64_t unit = tile == 1 ? dilation : std::gcd(spread * stride, dilation);
  const int64_t taps = axis == 0 ? problem_.r : problem_.s;
  return {.tile = tile,
          .spread = spread,
          .unit = unit,
          .window = ((tile - 1) * spread * stride + (taps - 1) * dilation) / unit + 1,
          .threads = ceil_div(axis == 0 ? problem_.p : problem_.q, tile * spread) * spread};
}

int64_t DepthwisePlan::blocks() const {
  const int64_t vectors = problem_.groups * problem_.k / vector_;
  return ceil_div(problem_.n * rows_.threads * columns_.threads * vectors, threads_);
}

int64_t DepthwisePlan::registers() const {
  const int64_t words = ceil_div(vector_ * problem_.input.bytes(), 4);
  const int64_t widened = rows_.tile * columns_.tile > 1 ? vector_ : words;
  return 24 + 3 * vector_ + rows_.window * columns_.window * words +
         problem_.r * problem_.s * widened;
}

Objection DepthwisePlan::objection() const {
  if (rows_.tile * columns_.tile * problem_.r * problem_.s * vector_ > 1200) {
    return "its unrolled products are too many";
  }
  if (rows_.threads * rows_.tile * columns_.threads * columns_.tile > 2 * problem_.p * problem_.q) {
    return "the tiles are mostly empty";
  }
  return check_launch(device_, blocks(), threads_, 0, registers());
}

Estimate DepthwisePlan::estimate() const {
  const double threads = real(threads_), taps = real(problem_.r * problem_.s);
  const double pixels = real(rows_.tile * columns_.tile), outputs = pixels * real(vector_);
  const double loads = real(rows_.window * columns_.window) + taps;
  const double load_bytes = real(vector_ * problem_.input.bytes());
  Estimate estimate{.blocks = real(blocks()),
                    .threads = threads,
                    .registers = real(registers()),
                    .tile_m = pixels,
                    .tile_n = real(vector_),
                    .tile_k = taps,
                    .steps = 1,
                    .stages = 1,
                    .split = 1};
  estimate.useful_share = real(problem_.outputs()) / (estimate.blocks * threads * outputs);
  const double widening = problem_.input.bytes() < 4 ? real(vector_) : 0;
  const double instructions = 34.0 + loads * (1.1 + widening + load_bytes / 4) + 2.5 * pixels +
                              outputs * (taps + epilogue_instructions(problem_));
  complete_estimate(estimate,
                    {.tiles = estimate.blocks,
                     .arithmetic_cycles = threads * outputs * taps /
                                          multiply_adds_per_cycle(device_, Precision::kFp32),
                     .shared_cycles = threads * loads * std::max(load_bytes, 4.0) / 64.0,
                     .issue_cycles = instructions * threads / 110.0,
                     .load_bytes = threads * (loads - taps) * load_bytes * 0.43,
                     .store_bytes = threads * outputs * real(problem_.output.bytes()),
                     .serial_cycles = 260.0 + 2.0 * instructions,
                     .prologue_cycles = 540.0},
                    problem_, device_);
  return estimate;
}

void DepthwisePlan::build(Program& program) const {
  program.recipe().arithmetic = problem_.integer() ? "int8" : "fp32";
  const Problem flat = as_one_group(problem_);
  const int64_t weights = flat.k * flat.r * flat.s;
  const int64_t offset = program.reserve(Buffer::kPacked, weights * flat.weights.bytes());
  program.pack(flat, {.name = "depthwise_pack",
                      .files = {"depthwise/pack.cuh"},
                      .parameters = {{"PACKED_OFFSET", offset}},
                      .blocks = ceil_div(weights, 256),
                      .threads = 256});
  const Extents at = flat.extents();
  const SizeFormula down = ceil_div(at.p, rows_.tile * rows_.spread) * rows_.spread;
  const SizeFormula across = ceil_div(at.q, columns_.tile * columns_.spread) * columns_.spread;
  program.launch(flat, {.name = kName,
                        .files = {"depthwise/kernel.cuh"},
                        .parameters = {{"PACKED_OFFSET", offset},
                                       {"MULTIPLIER", problem_.k},
                                       {"VECTOR", vector_},
                                       {"TILE_Y", rows_.tile},
                                       {"TILE_X", columns_.tile},
                                       {"SPREAD_Y", rows_.spread},
                                       {"SPREAD_X", columns_.spread},
                                       {"UNIT_Y", rows_.unit},
                                       {"UNIT_X", columns_.unit},
                                       {"THREADS_Y", down},
                                       {"THREADS_X", across}},
                        .blocks = ceil_div(at.n * down * across * (flat.k / vector_), threads_),
                        .threads = threads_});
}

}  // namespace hone
