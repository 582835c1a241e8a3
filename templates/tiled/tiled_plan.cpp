#include "templates/tiled/tiled_plan.h"

#include <algorithm>
#include <bit>

#include "common/arithmetic.h"

namespace hone {

std::vector<Knob> TiledPlan::shared_knobs(const Problem& problem, const Device& device) {
  const int64_t term_bytes = problem.terms() * problem.input.bytes();
  std::vector<int64_t> ahead{1};
  if (device.compute_capability >= 80) ahead = {1, 2, 3, 6};
  // Splitting helps only where even small tiles leave the device idle.
  const bool few_outputs = problem.outputs() < int64_t{device.multiprocessors} * 8192;
  return {{"row_bytes", sizes_up_to({32, 64, 128, 256, 512}, term_bytes)},
          {"ahead", ahead},
          {"teams", {1, 2, 4, 8}},
          {"split", sizes_up_to({1, 2, 4, 8, 16}, few_outputs ? term_bytes / 1024 : 1)}};
}

TiledPlan::TiledPlan(const Problem& problem, const Device& device, const Config& config)
    : tile_m(knob(config, "tile_m")),
      tile_n(knob(config, "tile_n")),
      problem_(problem),
      device_(device),
      row_bytes_(knob(config, "row_bytes")),
      ahead_(knob(config, "ahead")),
      teams_(knob(config, "teams")),
      split_(knob(config, "split")),
      steps_(ceil_div(problem.terms() * problem.input.bytes(), row_bytes_ * split_)) {}

int64_t TiledPlan::tiles() const {
  return problem_.slices() * ceil_div(problem_.rows(), tile_m) * ceil_div(problem_.k, tile_n);
}

int64_t TiledPlan::stages() const { return std::min(ahead_ + 1, steps_); }

int64_t TiledPlan::vector(int64_t threads) const {
  const auto share =
      std::bit_floor(static_cast<uint64_t>(std::max<int64_t>(tile_m * tile_n / threads, 2)));
  return std::min({problem_.output_vector_width(), static_cast<int64_t>(share), int64_t{8}});
}

int64_t TiledPlan::sum_pitch() const { return tile_n + (problem_.output.channel == 1 ? 8 : 1); }

int64_t TiledPlan::table_offset() const {
  return round_up(
      std::max(stages() * (tile_m + tile_n) * (row_bytes_ + 16), teams_ * tile_m * sum_pitch() * 4),
      16);
}

int64_t TiledPlan::shared_bytes() const { return table_offset() + problem_.table_bytes(tile_n); }

/// Loads that a thread makes for one stage.
int64_t TiledPlan::pieces(int64_t threads) const {
  const auto count = [&](int64_t lines, const Operand& operand) {
    return ceil_div(lines * row_bytes_ / 16, threads) * 16 /
           (operand.vector_width(problem_.c) * operand.bytes());
  };
  return count(tile_m, problem_.input) + count(tile_n, problem_.weights);
}

int64_t TiledPlan::registers(const Multiplier& multiplier) const {
  const int64_t threads = multiplier.team_threads * teams_;
  const int64_t chunks = ceil_div((tile_m + tile_n) * row_bytes_ / 16, threads);
  const bool held = device_.compute_capability < 80 || pieces(threads) > 4 * (chunks + 1);
  const int64_t index_words = problem_.needs_wide_index() ? 2 : 1;
  return multiplier.registers + 24 + chunks * (2 * index_words + (held ? 4 : 0)) +
         (problem_.has_step(StepKind::kResidual) ? 16 : 0);
}

Objection TiledPlan::objection(const Multiplier& multiplier) const {
  const int64_t threads = multiplier.team_threads * teams_;
  if (threads < 64 || threads > 512) return "a block must have 64 to 512 threads";
  if (problem_.gated() && tile_n % kGateColumns != 0) return "a tile must hold its gates' partners";
  if (teams_ * multiplier.team_bytes > row_bytes_) return "a stage is too short for its teams";
  if (ahead_ > (ahead_ > 3 ? 2 * steps_ - 2 : steps_)) return "it loads further ahead than it sums";
  if (pieces(threads) > 64 || (tile_m + tile_n) * row_bytes_ > 16 * 16 * threads) {
    return "a thread would load too much of a stage";
  }
  if (split_ > 1 && (steps_ < 2 || tiles() * split_ > int64_t{4} * device_.multiprocessors)) {
    return "the tiles fill the device without this split";
  }
  return check_launch(device_, tiles() * split_, threads, shared_bytes(), registers(multiplier));
}

Estimate TiledPlan::estimate(const Multiplier& multiplier) const {
  const int64_t threads = multiplier.team_threads * teams_;
  const double step_terms = real(row_bytes_ / problem_.input.bytes());
  const double terms = real(steps_) * step_terms, area = real(tile_m * tile_n);
  Estimate estimate{.blocks = real(tiles() * split_),
                    .threads = real(threads),
                    .shared_bytes = real(shared_bytes()),
                    .registers = real(registers(multiplier)),
                    .tile_m = real(tile_m),
                    .tile_n = real(tile_n),
                    .tile_k = step_terms,
                    .steps = real(steps_),
                    .stages = real(stages()),
                    .split = real(split_ * teams_)};
  estimate.useful_share =
      real(problem_.outputs()) * real(problem_.terms()) / (estimate.blocks * area * terms);

  const double lines = real(std::min(tile_m, problem_.rows()) + std::min(tile_n, problem_.k));
  const double per_load = problem_.is_matrix() ? 3.3 : 8.5;
  const double step_instructions =
      29.0 + per_load * real(pieces(threads)) +
      0.78 * multiplier.issue_cycles * step_terms * 128 / real(threads);
  const double output_instructions =
      area / real(threads) *
      (epilogue_instructions(problem_) + real(teams_) + 43.0 / real(vector(threads)));
  const double instructions = 200.0 + real(steps_) * step_instructions + output_instructions;
  const double refills = real(ceil_div(steps_, ahead_));
  complete_estimate(
      estimate,
      {.tiles = estimate.blocks,
       .arithmetic_cycles = multiplier.arithmetic_cycles * terms,
       .shared_cycles = 1.4 * multiplier.shared_cycles * terms + area * real(teams_) / 7.9 +
                        real(steps_ * (tile_m + tile_n) * row_bytes_) / 128,
       .issue_cycles = instructions * real(threads) / 128,
       .load_bytes = 2.8 * lines * real(steps_ * std::max<int64_t>(row_bytes_, 64)),
       .store_bytes = area * real(problem_.output.bytes() + (split_ > 1 ? 4 + 4 * split_ : 0)),
       .serial_cycles = 280.0 + refills * 220.0 + real(steps_) * 32.0 + 1.4 * instructions +
                        (split_ > 1 ? 2000.0 : 0),
       .prologue_cycles = 900.0,
       .early_bytes = problem_.constant_weights ? real(std::min(ahead_, steps_) *
                                                       std::min(tile_n, problem_.k) * row_bytes_)
                                                : 0},
      problem_, device_);
  return estimate;
}

void TiledPlan::build(Program& program, const Multiplier& multiplier) const {
  const int64_t threads = multiplier.team_threads * teams_;
  int64_t tickets_offset = 0, parts_offset = 0;
  if (split_ > 1) {
    tickets_offset = program.reserve(Buffer::kWorkspace, tiles() * 4);
    parts_offset = program.reserve(Buffer::kWorkspace, tiles() * split_ * tile_m * tile_n * 4);
    program.recipe().zeroed_workspace = true;
  }
  const SizeFormula tiles_m = ceil_div(problem_.sized_rows(), tile_m);
  const int64_t across = problem_.phases(0) * problem_.phases(1) * ceil_div(problem_.k, tile_n);
  KernelSpec spec{.name = multiplier.name,
                  .files = {"tiled/layout.cuh", "tiled/loader.cuh", "tiled/writer.cuh"},
                  .parameters = {{"TILE_M", tile_m},
                                 {"TILE_N", tile_n},
                                 {"TILES_M", tiles_m},
                                 {"ROW_BYTES", row_bytes_},
                                 {"AHEAD", std::min(ahead_, steps_)},
                                 {"STAGES", stages()},
                                 {"TEAMS", teams_},
                                 {"SPLIT", split_},
                                 {"INPUT_PIECE", problem_.input.vector_width(problem_.c)},
                                 {"WEIGHT_PIECE", problem_.weights.vector_width(problem_.c)},
                                 {"VECTOR", vector(threads)},
                                 {"SUM_PITCH", sum_pitch()},
                                 {"TABLE_OFFSET", table_offset()},
                                 {"TICKETS_OFFSET", tickets_offset},
                                 {"PARTS_OFFSET", parts_offset}},
                  .blocks = problem_.extents().groups * tiles_m * (across * split_),
                  .threads = threads,
                  .shared_bytes = shared_bytes()};
  spec.parameters.insert(spec.parameters.end(), multiplier.parameters.begin(),
                         multiplier.parameters.end());
  spec.files.insert(spec.files.end(), multiplier.files.begin(), multiplier.files.end());
  spec.files.emplace_back("tiled/kernel.cuh");
  program.launch(problem_, spec);
}

}  // namespace hone
