// From a Hopper plan to its kernels' parameters and tensor maps.
#include <fmt/format.h>

#include <algorithm>

#include "common/arithmetic.h"
#include "templates/hopper/hopper_plan.h"
#include "templates/passes/relayout.h"

namespace hone {
namespace {

// CUtensorMapDataType.
constexpr int kMapUint8 = 0, kMapUint16 = 1, kMapUint32 = 2, kMapTf32 = 11;

struct Axis {
  int64_t extent, stride_bytes, box;
};

/// `rounds` has TMA round each f32 to tf32, which the tensor cores would truncate.
TensorMap make_map(const Operand& operand, bool rounds, int64_t channels, int64_t row_bytes,
                   std::initializer_list<Axis> axes) {
  const int64_t bytes = operand.bytes();
  TensorMap map{.buffer = operand.buffer,
                .offset_bytes = operand.offset_bytes,
                .data_type = rounds       ? kMapTf32
                             : bytes == 4 ? kMapUint32
                             : bytes == 2 ? kMapUint16
                                          : kMapUint8,
                .extents = {channels},
                .element_strides = std::vector<int64_t>(axes.size() + 1, 1),
                .box = {row_bytes / bytes},
                .swizzle_bytes = static_cast<int>(row_bytes)};
  int64_t span_bytes = round_up(channels * bytes, 16);
  for (const Axis& axis : axes) {
    // An axis with no stride has one element, or is broadcast; any valid stride does for it.
    const bool used = axis.stride_bytes > 0;
    map.extents.push_back(used ? axis.extent : 1);
    map.stride_bytes.push_back(used ? axis.stride_bytes : span_bytes);
    map.box.push_back(axis.box);
    span_bytes = std::max(span_bytes, map.extents.back() * map.stride_bytes.back());
  }
  return map;
}

std::string wgmma_type(ElementType type) {
  if (type == ElementType::kF32) return "tf32";
  return std::string(type == ElementType::kI8 ? "s8" : to_text(type));
}

/// No fewer than the kernel's classes along one axis: see hopper/zero_table.cuh.
int64_t most_edge_classes(const Problem& problem, size_t axis) {
  return std::min(axis == 0 ? problem.p : problem.q,
                  ceil_div(problem.pad[axis], problem.stride[axis]) +
                      ceil_div(problem.pad[axis + 2], problem.stride[axis]) + 1);
}

int64_t add_zero_table(Program& program, const Problem& problem) {
  const int64_t entries =
      most_edge_classes(problem, 0) * most_edge_classes(problem, 1) * problem.groups * problem.k;
  const int64_t offset = program.reserve(Buffer::kPacked, entries * 4);
  program.pack(problem, {.name = "zero_table",
                         .files = {"hopper/zero_table.cuh", "hopper/zero_table_pack.cuh"},
                         .parameters = {{"ZERO_TABLE_OFFSET", offset}},
                         .blocks = entries,
                         .threads = 32});
  return offset;
}

}  // namespace

std::vector<TensorMap> HopperPlan::tensor_maps(const Problem& problem, int64_t part_bytes) const {
  const Operand &x = problem.input, &w = problem.weights, &y = problem.output;
  const int64_t bytes = x.bytes();
  const bool rounds = problem.precision == Precision::kTf32;
  TensorMap input;
  if (problem.is_matrix()) {
    input = make_map(x, rounds, problem.c, row_bytes_,
                     {{problem.w, x.pixel * bytes, tile_m_}, {problem.groups, x.group * bytes, 1}});
  } else {
    input = make_map(x, rounds, (problem.groups - 1) * x.group + problem.c, row_bytes_,
                     {{problem.w, x.pixel * bytes, x_rows_},
                      {problem.h, problem.w * x.pixel * bytes, 1},
                      {problem.n, x.image * bytes, 1}});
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
  }
  const Axis groups{problem.groups, w.group * bytes, 1};
  const TensorMap weights =
      weights_span() > 0 ? make_map(w, false, problem.k, weights_span(),
                                    {{problem.c, w.channel * bytes, row_bytes_ / bytes}, groups})
                         : make_map(w, rounds, problem.c, row_bytes_,
                                    {{problem.k, w.image * bytes, tile_n_ / multicast_},
                                     {problem.r * problem.s, w.pixel * bytes, 1},
                                     groups,
                                     {parts(), parts() > 1 ? part_bytes : 0, 1}});
  if (store_ != kStagedTma) return {input, weights, weights};  // The third is then unused.
  const int64_t row_stride = problem.p * problem.q == 1 ? y.image : y.pixel;
  return {input, weights,
          make_map(y, false, problem.k, slot_row_bytes(),
                   {{problem.rows(), row_stride * y.bytes(), turns_outputs() ? 8 : 16},
                    {problem.groups, y.group * y.bytes(), 1}})};
}

std::vector<std::pair<std::string, std::string>> HopperPlan::wgmma_macros() const {
  const int64_t count = mma_n() / 2, bytes = problem_.input.bytes();
  std::vector<std::string> names, bindings;
  for (int64_t i = 0; i < count; ++i) {
    names.push_back(fmt::format("%{}", i));
    bindings.push_back(fmt::format("\"+{}\"(d[{}])", problem_.integer() ? 'r' : 'f', i));
  }
  const ElementType input = problem_.input.type, weights = problem_.weights.type;
  std::vector<std::pair<std::string, std::string>> macros{
      {"WGMMA_KIND",
       fmt::format("\"m64n{}k{}.{}.{}.{}\"", mma_n(), 32 / bytes,
                   problem_.integer() ? "s32" : "f32", wgmma_type(swap_ ? weights : input),
                   wgmma_type(swap_ ? input : weights))},
      {"WGMMA_OPTIONS", bytes == 1   ? "\"\""
                        : bytes == 2 ? fmt::format("\", 1, 1, 0, {:d}\"", weights_span() > 0)
                                     : "\", 1, 1\""},
      {"WGMMA_SUMS", fmt::format("\"{}\"", fmt::join(names, ","))},
      {"WGMMA_BIND(d)", fmt::format("{}", fmt::join(bindings, ","))}};
  for (int64_t i = 0; i < 6; ++i) {
    macros.emplace_back(fmt::format("WGMMA_IN{}", i), fmt::format("\"%{}\"", count + i));
  }
  return macros;
}

Parameters HopperPlan::parameters(const Problem& problem) const {
  const int64_t slots_offset = rings_bytes(x_stages_, w_stages_);
  const int64_t tables_offset = slots_offset + slots_bytes();
  return {{"TILE_M", tile_m_},
          {"TILE_N", tile_n_},
          {"ROW_BYTES", row_bytes_},
          {"WARPGROUPS", warpgroups_},
          {"TEAMS", teams_},
          {"SPLIT", split_},
          {"MULTICAST", multicast_},
          {"OCCUPANCY", occupancy_},
          {"SWAP", swap_},
          {"HALO", halo_},
          {"STREAM", streams_residual()},
          {"BUNDLE", bundle_},
          {"W_SPAN", weights_span()},
          {"UNROLL", unrolled() ? ceil_div(steps_, split_) : 1},
          {"IS_MATRIX", problem.is_matrix()},
          {"GRID_Y", grid_y_},
          {"GRID_X", grid_x_},
          {"GRID_ROWS", grid_rows_},
          {"CLUSTERS", clusters_},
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
  Problem problem = problem_;
  const Relayout weights(problem_, Side::kWeights, parts(),
                         problem_.constant_weights ? row_bytes_ : Relayout::kSectorBytes);
  if (copies_weights(problem_)) problem.weights = weights.build(program);
  if (copies_input(problem_)) problem.input = Relayout(problem_, Side::kInput, 1).build(program);

  std::vector<std::string_view> files(kFiles.begin(),
                                      std::ranges::find(kFiles, "hopper/kernel.cuh") + 1);
  std::erase(files, turns_outputs() ? "hopper/staged_writer.cuh" : "hopper/turning_writer.cuh");
  KernelSpec spec{.name = kName,
                  .files = {files.begin(), files.end()},
                  .parameters = parameters(problem),
                  .macros = wgmma_macros(),
                  .blocks = clusters_ * cluster(),
                  .threads = threads(),
                  .shared_bytes = shared_bytes(),
                  .cluster = cluster(),
                  .tensor_maps = tensor_maps(problem, weights.part_bytes())};
  spec.parameters.emplace_back("ZERO_TABLE_OFFSET",
                               problem.zero_points.input ? add_zero_table(program, problem_) : 0);
  program.launch(problem, spec);
}

}  // namespace hone
