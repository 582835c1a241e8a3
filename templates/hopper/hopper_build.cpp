// From a Hopper plan to its kernels' parameters and tensor maps.
#include <fmt/format.h>

#include <algorithm>

#include "common/arithmetic.h"
#include "templates/hopper/hopper_plan.h"
#include "templates/hopper/operands.h"
#include "templates/passes/relayout.h"

namespace hone {
namespace {

/// No fewer than the kernel's classes along one axis: see hopper/zero_table.cuh.
int64_t most_edge_classes(const Problem& problem, size_t axis) {
  return std::min(axis == 0 ? problem.p : problem.q,
                  ceil_div(problem.pad[axis], problem.stride[axis]) +
                      ceil_div(problem.pad[axis + 2], problem.stride[axis]) + 1);
}

/// Adds the kernel that packs the table, if the input has a zero point. Gives the table's
/// parameters.
Parameters add_zero_table(Program& program, const Problem& problem) {
  const auto parameters = [](const Problem& top, int64_t offset) -> Parameters {
    return {{"ZERO_TABLE_OFFSET", offset},
            {"TABLE_GROUPS", top.groups},
            {"TABLE_H", top.h},
            {"TABLE_W", top.w},
            {"TABLE_P", top.p},
            {"TABLE_Q", top.q}};
  };
  if (!problem.zero_points.input) return parameters({}, 0);
  const int64_t entries =
      most_edge_classes(problem, 0) * most_edge_classes(problem, 1) * problem.groups * problem.k;
  const int64_t offset = program.reserve(Buffer::kPacked, entries * 4);
  // With no padding, the table is the same for every size of image.
  const Problem top = problem.padded() ? problem : Problem{.groups = problem.groups};
  program.pack(problem, {.name = "zero_table",
                         .files = {"hopper/zero_table.cuh", "hopper/zero_table_pack.cuh"},
                         .parameters = parameters(top, offset),
                         .blocks = entries,
                         .threads = 32});
  return parameters(top, offset);
}

}  // namespace

SizeFormula HopperPlan::sized_grid_rows() const {
  if (!halo_) return problem_.sized_rows();
  return problem_.extents().n * (grid_y_ * grid_x_) + (grid_rows_ - problem_.n * grid_y_ * grid_x_);
}

SizeFormula HopperPlan::sized_tiles_down() const {
  if (problem_.edges.pooling) return problem_.extents().n * image_tiles();
  return ceil_div(sized_grid_rows(), tile_m_ * multicast_);
}

SizeFormula HopperPlan::sized_tiles() const {
  return problem_.extents().groups * sized_tiles_down() * tiles_n_;
}

SizedMap HopperPlan::input_map(const Problem& problem) const {
  const Operand& x = problem.input;
  const int64_t bytes = x.bytes();
  const bool rounds = problem.precision == Precision::kTf32;
  const Extents at = problem.extents();
  const Strides xs = at.of_input(x);
  if (problem.is_matrix()) {
    return tensor_map(x, rounds, problem.c, row_bytes_,
                      {{at.w, x.pixel * bytes, tile_m_}, {at.groups, xs.group * bytes, 1}});
  }
  SizedMap input = tensor_map(x, rounds, (problem.groups - 1) * x.group + problem.c, row_bytes_,
                              {{at.w, x.pixel * bytes, x_rows_},
                               {at.h, at.w * (x.pixel * bytes), 1},
                               {at.n, xs.image * bytes, 1}});
  input.im2col = true;
  input.box.resize(2);
  input.element_strides = {1, problem.stride[1], problem.stride[0], 1};
  input.lower_corner = {-problem.pad[1], -problem.pad[0]};
  input.upper_corner = {problem.pad[3] - (problem.s - 1) * problem.dilation[1],
                        problem.pad[2] - (problem.r - 1) * problem.dilation[0]};
  if (halo_) {
    input.upper_corner = {grid_x_ - problem.w - problem.pad[1],
                          grid_y_ - problem.h - problem.pad[0]};
  }
  return input;
}

std::vector<SizedMap> HopperPlan::tensor_maps(const Problem& problem, int64_t part_bytes) const {
  const Operand &w = problem.weights, &y = problem.output;
  const int64_t bytes = w.bytes(), terms = problem.shortcut ? w.image : problem.c;
  const bool rounds = problem.precision == Precision::kTf32;
  const Extents at = problem.extents();
  const MapAxis groups{at.groups, w.group * bytes, 1};
  const MapAxis all_parts{parts(), parts() > 1 ? part_bytes : 0, 1};
  const int64_t line_bytes = w.image * bytes, run = kGateColumns / 2;
  const SizedMap weights =
      problem.gated()
          ? tensor_map(
                w, rounds, problem.c, row_bytes_,
                {{run, line_bytes, run},
                 {2, problem.k / 2 * line_bytes, 2},
                 {problem.k / kGateColumns, run * line_bytes, tile_n_ / multicast_ / kGateColumns},
                 all_parts})
      : weights_span() > 0
          ? tensor_map(w, false, problem.k, weights_span(),
                       {{problem.c, w.channel * bytes, row_bytes_ / bytes}, groups})
          : tensor_map(w, rounds, terms, row_bytes_,
                       {{problem.k, w.image * bytes, tile_n_ / multicast_},
                        {problem.r * problem.s, w.pixel * bytes, 1},
                        groups,
                        all_parts});
  // The third is the output's, and is unused unless TMA stores that.
  std::vector maps{input_map(problem), weights, weights};
  if (problem.shortcut) maps.push_back(input_map(*problem.shortcut));
  if (store_ != kStagedTma) return maps;
  const int64_t row_stride = problem.p * problem.q == 1 ? y.image : y.pixel;
  maps[2] = tensor_map(y, false, problem.gated() ? problem.k / 2 : problem.k, slot_row_bytes(),
                       {{problem.sized_rows(), row_stride * y.bytes(), turns_outputs() ? 8 : 16},
                        {at.groups, at.of_output(y).group * y.bytes(), 1}});
  return maps;
}

std::vector<std::pair<std::string, std::string>> HopperPlan::wgmma_macros() const {
  const int64_t bytes = problem_.input.bytes();
  const ElementType input = problem_.input.type, weights = problem_.weights.type;
  std::vector<std::pair<std::string, std::string>> macros{
      {"WGMMA_OPTIONS", bytes == 1   ? "\"\""
                        : bytes == 2 ? fmt::format("\", 1, 1, 0, {:d}\"", weights_span() > 0)
                                     : "\", 1, 1\""}};
  add_wgmma_macros(macros, "WGMMA", mma_n(), swap_ ? weights : input, swap_ ? input : weights);
  return macros;
}

Parameters HopperPlan::parameters(const Problem& problem) const {
  const int64_t slots_offset = rings_bytes(x_stages_, w_stages_);
  const int64_t tables_offset = slots_offset + slots_bytes();
  const Extents at = problem.extents();
  const auto is_gapless = [&](const Operand& images) {
    return images.image == problem.p * problem.q * images.pixel;
  };
  return {
      {"TILE_M", tile_m_},
      {"TILE_N", tile_n_},
      {"ROW_BYTES", row_bytes_},
      {"CHUNKS", chunks_},
      {"WARPGROUPS", warpgroups_},
      {"TEAMS", teams_},
      {"SPLIT", split_},
      {"MULTICAST", multicast_},
      {"OCCUPANCY", occupancy_},
      {"SWAP", swap_},
      {"HALO", halo_},
      {"STREAM", problem.has_step(StepKind::kResidual) && streams_residual()},
      {"BUNDLE", bundle_},
      {"W_SPAN", weights_span()},
      {"UNROLL", unrolled() ? ceil_div(steps_, split_) : 1},
      {"IS_MATRIX", problem.is_matrix()},
      {"GRID_Y", halo_ ? grid_y_ : at.p},
      {"GRID_X", halo_ ? grid_x_ : at.q},
      {"GRID_ROWS", sized_grid_rows()},
      {"ONE_LINE", problem.n * grid_y_ == 1},
      {"GAPLESS", problem.n == 1 || (is_gapless(problem.output) && is_gapless(problem.residual))},
      {"GROUPED_INPUT", problem.input.group != 0},
      {"TILES_M", sized_tiles_down()},
      {"TILES", sized_tiles()},
      {"PERSISTENT", tiles_ > clusters_},
      {"BACKWARDS", walks_backwards()},
      {"CLUSTERS", tiles_ > clusters_ ? clusters_ : 0},
      {"BAND", band_},
      {"SAME_CHANNELS", same_channels_},
      {"RESIDENT", resident_},
      {"X_ROWS", x_rows_},
      {"X_STAGES", x_stages_},
      {"X_SLAB_BYTES", x_slab_bytes_},
      {"W_STAGES", w_stages_},
      {"W_RING_OFFSET", w_ring_offset(x_stages_)},
      {"PAIR", !swap_ && problem.output_vector_width() > 1 ? 2 : 1},
      {"VECTOR_BYTES", vector_bytes()},
      {"SLOTS", slots_},
      {"SLOT_ROW_BYTES", slot_row_bytes()},
      {"TMA_STORE", store_ == kStagedTma},
      {"SLOTS_OFFSET", slots_offset},
      {"TABLES_OFFSET", tables_offset},
      {"BARRIERS_OFFSET", tables_offset + consumers() * problem.table_bytes(tile_n_)},
      {"CONSUMER_REGISTERS", claimed_registers()},
      {"PRODUCER_REGISTERS", consumers() == 2 ? 40 : 32}};
}

void HopperPlan::build(Program& program) const {
  program.recipe().arithmetic = tensor_arithmetic(problem_.precision);
  program.recipe().least_driver = 12000;
  // One block reads each element of a residual, and then writes that element of the output.
  program.recipe().residual_may_be_output = problem_.edges == ConvEdges{} && !problem_.shortcut;
  Problem problem = problem_;
  const Relayout weights(problem_, Side::kWeights, parts(),
                         problem_.constant_weights ? row_bytes_ : Relayout::kSectorBytes);
  if (problem.shortcut) {
    problem.weights = pack_with_shortcut(program, problem_, row_bytes_);
  } else if (copies_weights(problem_)) {
    problem.weights = weights.build(program);
  }
  if (copies_input(problem_)) problem.input = Relayout(problem_, Side::kInput, 1).build(program);

  std::vector<std::string_view> files(kFiles.begin(),
                                      std::ranges::find(kFiles, "hopper/kernel.cuh") + 1);
  std::erase(files, turns_outputs() ? "hopper/staged_writer.cuh" : "hopper/turning_writer.cuh");
  KernelSpec spec{.name = kName,
                  .files = {files.begin(), files.end()},
                  .parameters = parameters(problem),
                  .macros = wgmma_macros(),
                  .blocks = least_of(sized_tiles(), clusters_) * cluster(),
                  .threads = threads(),
                  .shared_bytes = shared_bytes(),
                  .cluster = cluster(),
                  .tensor_maps = tensor_maps(problem, weights.part_bytes()),
                  .takes_prefetch_hint = true};
  std::ranges::copy(add_zero_table(program, problem_), std::back_inserter(spec.parameters));
  add_shortcut(problem, spec);
  const bool pools = problem.edges.pooling.has_value();
  add_pooling(problem,
              pools
                  ? StagedTile{pooled_lines(), pooled_extent(problem, 1), grid_x_, tile_n_ / split_}
                  : StagedTile{},
              spec);
  program.launch(problem, spec);
}

}  // namespace hone
