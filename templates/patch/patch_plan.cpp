#include "templates/patch/patch_plan.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "common/arithmetic.h"
#include "templates/support/cost.h"

namespace hone {
namespace {

constexpr int64_t kMostPatchSteps = 40;

int64_t pixel_words(const Problem& problem) {
  const int64_t words = ceil_div(problem.c * problem.input.bytes(), 4);
  return words <= 4 ? words : round_up(words, 4);
}

int64_t round_steps(const Problem& problem, int64_t rounds) {
  return ceil_div(problem.r * problem.s / rounds * pixel_words(problem), 8);
}

/// As ROUNDS in patch/layout.cuh.
int64_t patch_rounds(const Problem& problem) {
  const int64_t whole = round_steps(problem, 1),
                by_rows = problem.r * round_steps(problem, problem.r);
  return whole > 9 && 4 * by_rows <= 5 * whole ? problem.r : 1;
}

int64_t round_steps(const Problem& problem) { return round_steps(problem, patch_rounds(problem)); }
int64_t patch_steps(const Problem& problem) { return patch_rounds(problem) * round_steps(problem); }

int64_t result_extent(const Problem& problem, size_t axis) {
  if (problem.edges.pooling) return pooled_extent(problem, axis);
  return axis == 0 ? problem.p : problem.q;
}

int64_t pixels_under(const Problem& problem, int64_t results, size_t axis) {
  if (!problem.edges.pooling) return results;
  return std::min(problem.edges.pooling->span(results, axis), axis == 0 ? problem.p : problem.q);
}

ElementType stored_input_type(const Problem& problem) {
  return problem.edges.narrows_input ? ElementType::kF32 : problem.input.type;
}

}  // namespace

Objection PatchPlan::why_not_applicable(const Problem& problem, const Device& device) {
  if (auto objection = needs_tensor_cores(problem, device)) return objection;
  if (problem.transposed || problem.channels_per_group == 0) return "it is for plain convolutions";
  if (problem.groups > 1 && problem.c == 1 && problem.k < 4) return "the groups are too small";
  if (!problem.constant_weights) return "it needs constant weights";
  if (problem.zero_points.weights) return "it takes no zero point for the weights";
  if (patch_steps(problem) > kMostPatchSteps || pixel_words(problem) > 32) {
    return fmt::format("it takes filters of at most {} steps, and pixels of at most 128 bytes",
                       kMostPatchSteps);
  }
  if (std::max({problem.stride[0], problem.stride[1], problem.dilation[0], problem.dilation[1]}) >
      32) {
    return "its patch would be mostly unused";
  }
  return std::nullopt;
}

std::vector<Knob> PatchPlan::knobs(const Problem& problem, const Device& /*device*/) {
  const int64_t down = result_extent(problem, 0), across = result_extent(problem, 1);
  // Windows that overlap need a line more than a power of two of them has.
  const bool pools = problem.edges.pooling.has_value();
  std::vector<int64_t> widths = pools ? sizes_up_to({4, 7, 8, 14, 16, 32, 64}, across)
                                      : sizes_up_to({8, 16, 32, 64, 128, 256}, across);
  widths.back() = std::min(widths.back(), across);
  return {{"tile_y", pools ? sizes_up_to({1, 2, 3, 4, 7, 8, 16}, down)
                           : sizes_up_to({1, 2, 4, 8, 16, 32}, down)},
          {"tile_x", widths},
          {"tile_n", sizes_up_to({8, 16, 32, 64, 96}, problem.k)},
          {"warps", {2, 4, 8}},
          {"warp_m", {16, 32, 64}},
          {"occupancy", {2, 4, 8}}};
}

PatchPlan::PatchPlan(const Problem& problem, const Device& device, const Config& config)
    : problem_(problem),
      device_(device),
      results_{std::min(knob(config, "tile_y"), result_extent(problem, 0)), knob(config, "tile_x")},
      tile_y_(pixels_under(problem, results_[0], 0)),
      tile_x_(pixels_under(problem, results_[1], 1)),
      tile_n_(knob(config, "tile_n")),
      warps_(knob(config, "warps")),
      blocks_m_(knob(config, "warp_m") / 16),
      occupancy_(knob(config, "occupancy")) {}

int64_t PatchPlan::patch_extent(size_t axis) const {
  return ((axis == 0 ? tile_y_ : tile_x_) - 1) * problem_.stride[axis] +
         ((axis == 0 ? problem_.r : problem_.s) - 1) * problem_.dilation[axis] + 1;
}

int64_t PatchPlan::pixel_pitch() const {
  const int64_t words = pixel_words(problem_);
  return words % 8 == 0 ? words + 4 : words;  // Eight neighbouring pixels then share no bank.
}

int64_t PatchPlan::filter_bytes() const { return tile_n_ * (patch_steps(problem_) * 32 + 4); }

int64_t PatchPlan::staged_offset() const {
  return round_up(filter_bytes() + problem_.table_bytes(tile_n_) +
                      patch_extent(0) * patch_extent(1) * pixel_pitch() * 4,
                  16);
}

int64_t PatchPlan::shared_bytes() const {
  const int64_t staged_rows = problem_.edges.pooling ? tile_y_ * tile_x_ : 0;
  return staged_offset() + staged_rows * staged_pitch_bytes(problem_, tile_n_);
}

int64_t PatchPlan::piece() const {
  Operand stored = problem_.input;
  stored.type = stored_input_type(problem_);
  return stored.vector_width(problem_.c);
}

int64_t PatchPlan::loads() const {
  const int64_t items = patch_extent(0) * patch_extent(1) * ceil_div(pixel_words(problem_), 4);
  const int64_t item_terms = std::min(problem_.c, 16 / problem_.input.bytes());
  return ceil_div(items, 32 * warps_) * ceil_div(item_terms, piece());
}

int64_t PatchPlan::registers() const {
  const int64_t load_words = ceil_div(piece() * element_bytes(stored_input_type(problem_)), 4);
  const int64_t offsets = pixel_words(problem_) % 4 == 0 ? 0 : 2 * round_steps(problem_);
  return 40 + blocks_m_ * (tile_n_ / 2 + (problem_.strict() ? 12 : 8)) +
         loads() * (load_words + 1) + offsets;
}

int64_t PatchPlan::filters() const { return problem_.groups * ceil_div(problem_.k, tile_n_); }

int64_t PatchPlan::tiles() const {
  return problem_.n * ceil_div(result_extent(problem_, 0), results_[0]) *
         ceil_div(result_extent(problem_, 1), results_[1]);
}

int64_t PatchPlan::walkers() const {
  return std::clamp<int64_t>(device_.multiprocessors * occupancy_ / filters(), 1, tiles());
}

Objection PatchPlan::objection() const {
  const int64_t pixels = tile_y_ * tile_x_, pass = 16 * blocks_m_ * warps_;
  if (pixels <= pass / 2 && pass > 32) return "most warps would have no pixels";
  if (pixels > 4 * pass || loads() > 32) return "the tile is too large for its warps";
  if (4 * tile_n_ < std::min<int64_t>(problem_.k, 64)) return "it would load each patch too often";
  if (round_steps(problem_) * blocks_m_ * tile_n_ / 8 > (problem_.strict() ? 64 : 192)) {
    return "its unrolled products are too many";
  }
  if (occupancy_ > 2 && tiles() * filters() <= device_.multiprocessors * occupancy_ / 2) {
    return "a lower occupancy gives the same kernel";
  }
  return check_launch(device_, filters() * walkers(), 32 * warps_, shared_bytes(), registers());
}

Estimate PatchPlan::estimate() const {
  const int64_t passes = ceil_div(tile_y_ * tile_x_, 16 * blocks_m_);
  const double rows = real(passes * 16 * blocks_m_), area = rows * real(tile_n_);
  const double steps = real(patch_steps(problem_)),
               terms = steps * 32 / real(problem_.input.bytes());
  const double count = real(tiles() * filters()), turns = real(ceil_div(tiles(), walkers()));
  Estimate estimate{
      .blocks = real(filters() * walkers()),
      .threads = real(32 * warps_),
      .shared_bytes = real(shared_bytes()),
      .registers = real(registers()),
      .tile_m = rows,
      .tile_n = real(tile_n_),
      .tile_k = terms,
      .steps = steps,
      .stages = 1,
      .split = 1,
      .useful_share = real(problem_.outputs()) * real(problem_.terms()) / (count * area * terms)};
  const double words = real(4 * blocks_m_ + tile_n_ / 4), products = real(blocks_m_ * tile_n_ / 8);
  const double rounding = problem_.input.bytes() == 4 ? words : 0;
  const double pass_instructions =
      steps * (words + (problem_.strict() ? 15.0 * products + 2 * words : products + rounding)) +
      4 * products * (epilogue_instructions(problem_) + 1.1) + 22.0 * real(blocks_m_);
  const Pooling pooling = problem_.edges.pooling.value_or(Pooling{});
  const double pooled_vectors = real(ceil_div(results_[0] * results_[1] * tile_n_, 256 * warps_));
  const double pool_instructions =
      problem_.edges.pooling ? pooled_vectors * real(30 + 6 * pooling.window[0] * pooling.window[1])
                             : 0;
  const double load_instructions = 32.0 + 24.0 * real(loads()) + pool_instructions;
  const double pixel_bytes = real(problem_.c * problem_.input.bytes());
  const double stored_row = real(tile_n_ * problem_.output.bytes());
  complete_estimate(
      estimate,
      {.tiles = count,
       .arithmetic_cycles = area * terms / mma_multiply_adds_per_cycle(device_, problem_.precision),
       .shared_cycles = 1.4 * real(passes) * steps * words,
       .issue_cycles = (real(passes) * pass_instructions + real(warps_) * load_instructions) / 3.6,
       .load_bytes = real(patch_extent(0) * patch_extent(1)) *
                         (problem_.groups > 1 ? std::max(pixel_bytes, 32.0) : pixel_bytes) +
                     2.2 * real(filter_bytes()) / turns,
       .store_bytes = rows / real(pooling.stride[0] * pooling.stride[1]) *
                      std::max(stored_row, problem_.k == tile_n_ ? 0.0 : 64.0),
       .serial_cycles =
           230.0 + 1.7 * (real(ceil_div(passes, warps_)) * pass_instructions + load_instructions),
       .prologue_cycles = 510.0,
       .extra_us = 0.21},
      problem_, device_);
  return estimate;
}

void PatchPlan::build(Program& program) const {
  program.recipe().arithmetic = tensor_arithmetic(problem_.precision);
  const int64_t quarter = tile_n_ / 4;
  const int64_t vector = std::min(quarter & -quarter, problem_.output_vector_width());
  Parameters parameters{
      {"PIXEL_WORDS", pixel_words(problem_)},
      {"ROUNDS", patch_rounds(problem_)},
      {"TILE_N", tile_n_},
      {"RUN", std::max<int64_t>(vector, 2)},
      {"PACKED_OFFSET", program.reserve(Buffer::kPacked, filters() * filter_bytes())}};
  program.pack(problem_, {.name = "patch_pack",
                          .files = {"patch/layout.cuh", "patch/pack.cuh"},
                          .parameters = parameters,
                          .blocks = filters(),
                          .threads = 256});
  const Extents at = problem_.extents();
  const bool pools = problem_.edges.pooling.has_value();
  const SizeFormula down = ceil_div(pools ? pooled_extent(problem_, 0) : at.p, results_[0]);
  const SizeFormula across = ceil_div(pools ? pooled_extent(problem_, 1) : at.q, results_[1]);
  const SizeFormula all_tiles = at.n * down * across;
  parameters.insert(parameters.end(), {{"TILES_Y", down},
                                       {"TILES_X", across},
                                       {"TILES", all_tiles},
                                       {"TILE_Y", tile_y_},
                                       {"TILE_X", tile_x_},
                                       {"PATCH_Y", patch_extent(0)},
                                       {"PATCH_X", patch_extent(1)},
                                       {"PIXEL_PITCH", pixel_pitch()},
                                       {"PIECE", piece()},
                                       {"STAGED_OFFSET", staged_offset()},
                                       {"BLOCKS_M", blocks_m_},
                                       {"VECTOR", vector},
                                       {"WALKERS", walkers()}});
  KernelSpec spec{.name = kName,
                  .files = {"device/mma_ptx.cuh", "patch/layout.cuh", "patch/kernel.cuh"},
                  .parameters = parameters,
                  .macros = {{"StoredInput", std::string(to_text(stored_input_type(problem_)))}},
                  .blocks = least_of(all_tiles, walkers()) * filters(),
                  .threads = 32 * warps_,
                  .shared_bytes = shared_bytes()};
  add_pooling(problem_, {results_[0], results_[1], tile_x_, tile_n_}, spec);
  program.launch(problem_, spec);
}

}  // namespace hone
