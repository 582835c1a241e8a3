// The legal shapes and schedules that follow from the Hopper family's knobs.
#include "templates/hopper/hopper_plan.h"

#include <algorithm>

#include "common/arithmetic.h"

namespace hone {
namespace {

constexpr int64_t kMostStages = 32;

bool has_ranged_image(const Problem& problem) {
  return problem.range && (problem.range->h.varies() || problem.range->w.varies());
}

bool is_addressable(const Operand& operand) {
  return operand.vector_width(0) * operand.bytes() == 16;
}

Objection im2col_objection(const Problem& problem) {
  for (size_t axis = 0; axis < 2; ++axis) {
    const int64_t reach = ((axis == 0 ? problem.r : problem.s) - 1) * problem.dilation[axis];
    if (problem.stride[axis] > 8) return "TMA takes strides of at most 8";
    if (std::max({problem.pad[axis], problem.pad[axis + 2], reach}) > 127) {
      return "TMA takes pads and filters of at most 127 pixels";
    }
  }
  return std::nullopt;
}

int64_t own_row_bytes(const Problem& problem) {
  const int64_t bytes = problem.c * problem.input.bytes();
  // An im2col load must not run into the next group's channels.
  const bool exact = problem.groups > 1 && !problem.is_matrix();
  for (const int64_t span : {128, 64}) {
    const int64_t needed = round_up(bytes, 32), taken = round_up(bytes, span);
    if (exact ? taken == needed : 4 * taken <= 5 * needed) return span;
  }
  return 32;
}

Objection shortcut_objection(const Problem& problem) {
  const Problem& shortcut = *problem.shortcut;
  if (problem.strict()) return "it takes no shortcut in strict fp32";
  if ((problem.c | shortcut.c) * problem.input.bytes() % 16 != 0) {
    return "with a shortcut, each input's channels must be a multiple of 16 bytes";
  }
  return std::nullopt;
}

}  // namespace

int64_t HopperPlan::row_bytes_for(const Problem& problem) {
  return std::min(own_row_bytes(problem),
                  own_row_bytes(problem.shortcut ? *problem.shortcut : problem));
}

bool HopperPlan::has_few_rows(const Problem& problem) {
  return problem.rows() <= 256 || problem.output.channel != 1;
}

bool HopperPlan::copies_input(const Problem& problem) {
  const bool ragged_groups =
      problem.groups > 1 && !problem.is_matrix() && problem.c * problem.input.bytes() % 32 != 0;
  return ragged_groups || !is_addressable(problem.input);
}

bool HopperPlan::copies_weights(const Problem& problem) {
  return problem.strict() || realigns_weights(problem) ||
         !(is_addressable(problem.weights) || transposes_weights(problem));
}

bool HopperPlan::realigns_weights(const Problem& problem) {
  return problem.constant_weights &&
         problem.c * problem.input.bytes() % row_bytes_for(problem) != 0;
}

bool HopperPlan::transposes_weights(const Problem& problem) {
  Operand turned = problem.weights;
  std::swap(turned.image, turned.channel);
  return !problem.constant_weights && problem.weights.bytes() == 2 && problem.r * problem.s == 1 &&
         !is_addressable(problem.weights) && is_addressable(turned);
}

Objection HopperPlan::why_not_applicable(const Problem& problem, const Device& device) {
  if (device.compute_capability != 90) return "it needs sm_90";
  if (problem.edges.narrows_input) return "TMA cannot narrow its input";
  if (problem.transposed) return "TMA cannot gather for a transposed convolution";
  if (problem.c * problem.input.bytes() < 16) return "TMA needs 16 bytes of channels in a group";
  if (problem.zero_points.weights || (problem.zero_points.input && !problem.constant_weights)) {
    return "it takes no zero point but the input's and the output's, with constant weights";
  }
  if (problem.zero_points.input && problem.padded() && has_ranged_image(problem)) {
    return "its table for the input's zero point is for one size of image";
  }
  const int64_t rows = std::max(problem.rows(), problem.n * problem.h * problem.w);
  if (std::max({rows, problem.groups * problem.c, problem.k, problem.terms()}) >= 1 << 28) {
    return "its coordinates are 32-bit";
  }
  if (!problem.shortcut) return im2col_objection(problem);
  if (Objection objection = shortcut_objection(problem)) return objection;
  return why_not_applicable(*problem.shortcut, device);
}

HopperPlan::HopperPlan(const Problem& problem, const Device& device, const Config& config)
    : problem_(problem),
      device_(device),
      tile_m_(knob(config, "tile_m")),
      tile_n_(knob(config, "tile_n")),
      warpgroups_(knob(config, "warpgroups")),
      teams_(knob(config, "teams")),
      split_(knob(config, "split")),
      multicast_(knob(config, "multicast")),
      occupancy_(knob(config, "occupancy")),
      store_(knob(config, "store")),
      bundle_(knob(config, "bundle")),
      swap_(knob(config, "swap") != 0),
      halo_(knob(config, "halo") != 0),
      row_bytes_(row_bytes_for(problem)) {
  // In a halo, the padding after one line is the padding before the next.
  grid_y_ = std::max(problem.p, halo_ ? problem.h + std::max(problem.pad[0], problem.pad[2]) : 0);
  grid_x_ = std::max(problem.q, halo_ ? problem.w + std::max(problem.pad[1], problem.pad[3]) : 0);
  if (shape_objection()) return;
  plan_rows();
  plan_shared_memory();
}

void HopperPlan::plan_rows() {
  const Problem& problem = problem_;
  chunks_ = chunks_of(problem, row_bytes_);
  steps_ = chunks_ * problem.r * problem.s / bundle_;
  x_rows_ = tile_m_;
  if (halo_) {
    x_rows_ +=
        (problem.r - 1) * problem.dilation[0] * grid_x_ + (problem.s - 1) * problem.dilation[1];
  }
  grid_rows_ = ((problem.n - 1) * grid_y_ + problem.p - 1) * grid_x_ + problem.q;
  x_slab_bytes_ = round_up(x_rows_, 8) * row_bytes_;

  tiles_n_ = ceil_div(problem.k, tile_n_);
  const int64_t tiles_down = problem.edges.pooling ? problem.n * image_tiles()
                                                   : ceil_div(grid_rows_, tile_m_ * multicast_);
  tiles_ = problem.groups * tiles_down * tiles_n_;
  band_ = std::min(tiles_n_, 2048 / tile_n_);
  const int64_t room = std::max<int64_t>(1, device_.multiprocessors * occupancy_ / multicast_);
  clusters_ = split_ > 1 ? tiles_ : std::min(tiles_, room);
  // A block keeps its channels if the grid is a multiple of the tiles across; a few idle blocks
  // cost nothing while they add no round.
  if (problem.groups == 1 && band_ == tiles_n_ && clusters_ >= tiles_n_) {
    const int64_t even = clusters_ / tiles_n_ * tiles_n_;
    same_channels_ = ceil_div(tiles_, even) == ceil_div(tiles_, clusters_);
    if (same_channels_) clusters_ = even;
  }
}

void HopperPlan::plan_shared_memory() {
  const int64_t budget = std::min<int64_t>(
      device_.shared_bytes_per_block,
      device_.shared_bytes_per_multiprocessor / occupancy_ - kReservedSharedBytes);
  const int64_t turns = ceil_div(tiles_, clusters_), steps = ceil_div(steps_, split_);
  const int64_t taps = input_steps();
  const int64_t x_loads =
      turns *
      std::min(steps_ / taps, ceil_div(steps + (chunks_ % split_ == 0 ? 0 : taps - 1), taps));
  const int64_t pieces = 32 * sums() * row_output_bytes() / (16 * tile_n_ * slot_row_bytes());
  if (turns_outputs()) {
    slots_ = 1;
  } else if (store_ != kDirect) {
    const bool double_buffered = store_ == kStagedTma && pieces % 2 == 0;
    slots_ = problem_.has_step(StepKind::kResidual) ? pieces : double_buffered ? 2 : 1;
  }

  resident_ = same_channels_ && turns > 1 && multicast_ == 1 && steps_ <= kMostStages &&
              bytes_for(std::min<int64_t>(x_loads, halo_ || bundle_ > 1 ? 2 : 3), steps_) <= budget;
  const int64_t x_most = std::min({x_loads, kMostStages, halo_ ? int64_t{4} : int64_t{16}});
  const int64_t w_most = std::min(resident_ ? steps_ : turns * steps, kMostStages);
  x_stages_ = std::min<int64_t>(x_most, 2);
  w_stages_ = resident_ ? steps_ : std::min<int64_t>(w_most, 2);
  fits_ = shared_bytes() <= budget;
  // Deepen whichever ring reaches fewer steps ahead.
  while (true) {
    const bool x_can = x_stages_ < x_most && bytes_for(x_stages_ + 1, w_stages_) <= budget;
    const bool w_can = w_stages_ < w_most && bytes_for(x_stages_, w_stages_ + 1) <= budget;
    if (!x_can && !w_can) break;
    ++(x_can && (!w_can || x_stages_ * taps < w_stages_) ? x_stages_ : w_stages_);
  }
}

bool HopperPlan::streams_residual() const {
  const Problem& problem = problem_;
  const int64_t input_bytes = problem.groups * problem.rows() * problem.c * problem.input.bytes();
  // The cache is two halves, and much of what it holds is in both.
  return vector_bytes() == 16 &&
         3 * (input_bytes + 2 * problem.outputs() * problem.output.bytes()) > 2 * device_.l2_bytes;
}

bool HopperPlan::walks_backwards() const {
  const Problem& problem = problem_;
  const int64_t input_bytes =
      problem.groups * problem.n * problem.h * problem.w * problem.c * problem.input.bytes();
  return tiles_ > clusters_ && 3 * input_bytes > device_.l2_bytes &&
         input_bytes > problem.outputs() * problem.output.bytes();
}

int64_t HopperPlan::pooled_lines() const {
  const Pooling& pooling = problem_.edges.pooling.value();
  if (tile_m_ < problem_.q) return 0;
  const int64_t lines = (tile_m_ - problem_.q) / grid_x_ + 1, all = pooled_extent(problem_, 0);
  if (lines >= problem_.p) return all;
  if (lines < pooling.window[0]) return 0;
  return std::min((lines - pooling.window[0]) / pooling.stride[0] + 1, all);
}

int64_t HopperPlan::slots_bytes() const {
  if (problem_.edges.pooling) return tile_m_ * staged_pitch_bytes(problem_, tile_n_ / split_);
  if (turns_outputs()) return teams_ * tile_m_ * tile_n_ * problem_.output.bytes();
  return 4 * consumers() * slots_ * 16 * slot_row_bytes();
}

int64_t HopperPlan::slot_row_bytes() const {
  const int64_t bits = row_output_bytes() | 128;
  return std::max<int64_t>(bits & -bits, 32);
}

int64_t HopperPlan::inbox_blocks() const { return ceil_div(tile_m_ * tile_n_ / 128, split_); }

int64_t HopperPlan::w_ring_offset(int64_t x_stages) const {
  return round_up(x_stages * (halo_ ? 1 : bundle_) * x_slab_bytes_, 1024);
}

int64_t HopperPlan::rings_bytes(int64_t x_stages, int64_t w_stages) const {
  const int64_t rings =
      w_ring_offset(x_stages) + w_stages * bundle_ * parts() * tile_n_ * row_bytes_;
  return round_up(std::max(rings, split_ > 1 ? inbox_blocks() * split_ * 512 : 0), 1024);
}

int64_t HopperPlan::bytes_for(int64_t x_stages, int64_t w_stages) const {
  return rings_bytes(x_stages, w_stages) + slots_bytes() +
         consumers() * problem_.table_bytes(tile_n_) + 16 * (x_stages + w_stages + 1);
}

int64_t HopperPlan::step_products() const {
  return bundle_ * row_bytes_ / 32 * (problem_.strict() ? 3 : mma_m() / (64 * warpgroups_));
}

int64_t HopperPlan::weights_span() const {
  const int64_t bits = tile_n_ * 2 | 128;
  return transposes_weights(problem_) ? bits & -bits : 0;
}

int64_t HopperPlan::registers() const {
  const int64_t extra = problem_.zero_points.input || problem_.needs_wide_index() ? 16 : 0;
  return (problem_.strict() ? 2 * sums() + row_bytes_ / 4 + 32 : sums() + 48) + extra;
}

int64_t HopperPlan::claimed_registers() const {
  const int64_t even_share = 512 / (consumers() + 1) / 8 * 8;
  if (occupancy_ > 1 || consumers() == 1 || registers() <= even_share) return 0;
  return consumers() == 2 ? 232 : consumers() == 3 ? 160 : 112;
}

Objection HopperPlan::shape_objection() const {
  const int64_t repeats = mma_m() / (64 * warpgroups_);
  if (mma_m() % (64 * warpgroups_) != 0)
    return "tile_m, or tile_n with swap, must be a multiple of 64 for each warpgroup";
  if (repeats > (problem_.strict() ? 1 : 2))
    return "a warpgroup takes at most 128 lines, or 64 in strict fp32";
  if (problem_.integer() && mma_n() > 32 && mma_n() % 16 != 0)
    return "an int8 tile past 32 must be a multiple of 16";
  if (bundle_ > 1 && step_products() * mma_n() > (problem_.strict() ? 2304 : 3456)) {
    return "so large a tile needs no such bundle";
  }
  if (consumers() > 4) return "a block has at most four consuming warpgroups";
  if (split_ > 1 && (teams_ > 1 || multicast_ > 1)) return "a split cluster takes one tile";
  const int64_t warps = occupancy_ * (threads() / 32);
  const int64_t allowed = std::max(claimed_registers(), 512 / ceil_div(warps, 4) / 8 * 8);
  if (registers() > std::min<int64_t>(allowed, 248)) return "its sums do not fit the registers";
  // ptxas fits each wgmma into the registers that the block starts with, whatever it claims later.
  if (mma_n() / 2 + 30 > 512 / ceil_div(warps, 4) / 8 * 8) {
    return "one product does not fit the registers";
  }
  if (swap_ && !has_few_rows(problem_) && (tile_m_ % 64 == 0 || split_ > 1 || halo_)) {
    return "so many rows are swapped only to fill the device";
  }
  if (problem_.edges.pooling) return pooling_objection();
  return problem_.gated() ? gate_objection() : store_objection();
}

Objection HopperPlan::pooling_objection() const {
  if (swap_ || teams_ > 1 || multicast_ > 1 || store_ != kDirect) {
    return "pooling takes no swap, second team, multicast or staged store";
  }
  if (tile_n_ % (8 * split_) != 0) return "each block of a split pools whole blocks of channels";
  if (pooled_lines() == 0) return "a tile must hold the lines under a window";
  return std::nullopt;
}

Objection HopperPlan::gate_objection() const {
  if (tile_n_ % (kGateColumns * multicast_) != 0) return "a load must hold its gates' partners";
  if (swap_) return store_ == kDirect ? Objection() : "swapped gates are stored directly";
  if (store_ != kStagedTma || split_ > 1 || row_output_bytes() % 32 != 0) {
    return "gates are staged for TMA, in whole tiles with rows of a multiple of 32 bytes";
  }
  return std::nullopt;
}

Objection HopperPlan::store_objection() const {
  const bool can_turn = problem_.output.bytes() == 2 && !problem_.integer() && !halo_;
  const bool can_stage = (!swap_ || can_turn) && split_ == 1 &&
                         tile_n_ * problem_.output.bytes() % 32 == 0 &&
                         vector_bytes() >= (swap_ || store_ == kStagedTma ? 16 : 8);
  if (problem_.edges.upsamples() && store_ == kStagedTma) return "TMA cannot store each row twice";
  if (store_ == kDirect) {
    const bool better_staged = can_stage && vector_bytes() == 16 && sums() > 32;
    return better_staged ? Objection("over 32 sums a thread are better staged") : std::nullopt;
  }
  if (!can_stage) return "staging needs whole tiles, and rows aligned to 8 bytes, or 16 for TMA";
  if (swap_ && store_ != kStagedTma) return "a swapped tile is staged for TMA or not at all";
  if (store_ == kStagedTma && halo_) return "TMA cannot store the rows of a halo tile";
  return std::nullopt;
}

Objection HopperPlan::schedule_objection() const {
  if (x_rows_ > 1024 || grid_rows_ >= 1 << 30)
    return "a halo tile is one TMA load, of at most 1,024 rows";
  if (halo_ && has_ranged_image(problem_)) return "a halo is for one size of image";
  if (halo_ && grid_rows_ > 2 * problem_.rows()) return "the halo is mostly padding";
  if (tiles_ >= 1 << 30) return "it has 2^30 tiles or more";
  if (!fits_) return "two stages do not fit the shared memory";
  // Products hold two stages at once, so only a third lets loads run ahead of them.
  const bool walks_far = ceil_div(tiles_, clusters_) * ceil_div(steps_, split_) > 4;
  if (bundle_ > 1 && w_stages_ < 3 && walks_far && !resident_ && !problem_.strict()) {
    return "its bundles leave room for too few stages";
  }
  if (swap_ && tile_m_ >= 2 * std::max<int64_t>(grid_rows_, 8)) return "the tile is mostly empty";
  if (teams_ > 1 && tiles_ <= clusters_) return "the second team would have no tile";
  if (multicast_ > 1 && (tile_n_ % 16 != 0 || grid_rows_ <= tile_m_ || steps_ < 4)) {
    return "there is too little to share between two blocks";
  }
  if (split_ > 1) {
    if (tiles_ * split_ > occupancy_ * device_.multiprocessors)
      return "the split overfills the device";
    if (split_ > steps_ || (split_ - 1) * inbox_blocks() >= tile_m_ * tile_n_ / 128) {
      return "a block of the split would have no work";
    }
  }
  const int64_t smaller =
      device_.shared_bytes_per_multiprocessor / (occupancy_ + 1) - kReservedSharedBytes;
  if (occupancy_ == 1 && tiles_ == clusters_ && shared_bytes() <= smaller && registers() <= 96 &&
      consumers() <= 2) {
    return "occupancy=2 gives the same kernel";
  }
  return std::nullopt;
}

Objection HopperPlan::objection() const {
  if (auto objection = shape_objection()) return objection;
  return schedule_objection();
}

}  // namespace hone
