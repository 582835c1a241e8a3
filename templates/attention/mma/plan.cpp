#include "templates/attention/mma/plan.h"

#include "templates/attention/cost.h"

namespace hone {

Objection MmaAttentionPlan::why_not_applicable(const Attention& op, const Device& device) {
  if (auto objection = needs_gpu(device, op.precision == Precision::kFp16 ? 75 : 80)) {
    return objection;
  }
  return needs_whole_vectors(op);
}

std::vector<Knob> MmaAttentionPlan::knobs(const Attention& op, const Device& /*device*/) {
  const int64_t row_tiles = ceil_div(op.group() * op.queries, 16);
  return {{"warps", sizes_up_to({1, 2, 4, 8}, row_tiles)},
          {"warp_tiles", sizes_up_to({1, 2}, row_tiles)},
          {"tile_keys", sizes_up_to({16, 32, 48, 64, 80, 96, 128}, op.keys)},
          {"slices", sizes_up_to({1, 2, 4, 8}, op.value_size / 64)},
          {"lazy", {0, 1}}};
}

MmaAttentionPlan::MmaAttentionPlan(const Attention& op, const Device& device, const Config& config)
    : op_(op),
      device_(device),
      warps_(knob(config, "warps")),
      warp_tiles_(knob(config, "warp_tiles")),
      tile_keys_(knob(config, "tile_keys")),
      slices_(knob(config, "slices")),
      sum_columns_(round_up(ceil_div(op.value_size, slices_), 16)),
      lazy_(knob(config, "lazy") != 0) {}

int64_t MmaAttentionPlan::blocks() const {
  return op_.batch * op_.kv_heads * slices_ * ceil_div(op_.group() * op_.queries, tile_rows());
}

int64_t MmaAttentionPlan::shared_bytes() const {
  return (tile_rows() + tile_keys_) * (term_bytes() + 16) +
         tile_keys_ * (sum_columns_ * bytes() + 16);
}

int64_t MmaAttentionPlan::registers() const {
  const int64_t for_mask = !op_.additive ? 0 : shares_mask_row(op_, op_.group() > 1) ? 6 : 16;
  const int64_t fragments = op_.precision == Precision::kFp32 ? 28 : 12;
  return 48 + warp_tiles_ * ((tile_keys_ + sum_columns_) / 2 + fragments + for_mask);
}

Objection MmaAttentionPlan::objection() const {
  if ((slices_ - 1) * sum_columns_ >= op_.value_size) return "a slice would have no columns";
  if (lazy_ && op_.keys < 4 * tile_keys_) return "it has too few steps to be lazy";
  // Each thread works out the address of every vector that it copies.
  if (tile_keys_ * (term_bytes() + sum_columns_ * bytes()) > 48 * 16 * 32 * warps_ &&
      tile_keys_ > 16) {
    return "its threads are too few to copy its keys";
  }
  return check_launch(device_, blocks(), 32 * warps_, shared_bytes(), registers());
}

Estimate MmaAttentionPlan::estimate() const {
  Estimate estimate{.blocks = real(blocks()),
                    .threads = real(32 * warps_),
                    .shared_bytes = real(shared_bytes()),
                    .registers = real(registers()),
                    .tile_m = real(tile_rows()),
                    .tile_n = real(sum_columns_),
                    .tile_k = real(tile_keys_),
                    .stages = 1,
                    .split = 1};
  const double columns = real(term_bytes() / bytes() + sum_columns_), keys = real(tile_keys_);
  const double key_bytes = columns * real(bytes()), warps = real(warps_), tiles = real(warp_tiles_);
  // Of one warp, which has a quarter of the tensor cores and of the schedulers.
  const double products =
      4 * 16 * tiles * keys * columns / mma_multiply_adds_per_cycle(device_, op_.precision);
  const double softmax = tiles * (keys * (op_.additive ? 5.2 : 2.7) +
                                  real(sum_columns_) * (lazy_ ? 0.12 : 0.32) + 63.0);
  const double reads = (keys * key_bytes + 16 * tiles * real(term_bytes())) / 128;
  const double copies = keys * key_bytes / 512;
  const double mask_bytes = op_.additive && op_.mask_strides.token != 0 ? 4 * estimate.tile_m : 0;
  const double row_bytes = estimate.tile_m * key_bytes;
  complete_estimate(
      estimate,
      {.tiles = estimate.blocks,
       .mean_steps = mean_steps(op_, ceil_div(tile_rows(), op_.group()), tile_keys_),
       .most_steps = real(ceil_div(op_.keys, tile_keys_)),
       .step = {warps * (products * 0.28 + softmax * 0.17 + reads * 0.23) + copies * 20.0,
                products * 0.85 + softmax * 1.05 + reads * 0.79 + copies / warps * 4.7 + 540.0,
                keys * (key_bytes + mask_bytes)},
       .tile = {row_bytes * 0.073, 750.0 + row_bytes / warps * 0.092, row_bytes},
       .start_cycles = 1500.0},
      op_, device_);
  return estimate;
}

Recipe MmaAttentionPlan::recipe(const AttentionSizes& at) const {
  const SizeFormula rows = at.queries * op_.group(), row_tiles = ceil_div(rows, tile_rows());
  return gpu_attention_recipe(at, device_,
                              {.name = kName,
                               .files = {kKernelFiles.begin(), kKernelFiles.end()},
                               .parameters = {{"ROWS", rows},
                                              {"ROW_TILES", row_tiles},
                                              {"WARP_TILES", warp_tiles_},
                                              {"TILE_KEYS", tile_keys_},
                                              {"SLICES", slices_},
                                              {"SUM_COLUMNS", sum_columns_},
                                              {"LAZY", lazy_},
                                              {"TERMS_UNROLLED", bytes() == 2 ? 8 : 2}},
                               .blocks = at.batch * row_tiles * (op_.kv_heads * slices_),
                               .threads = 32 * warps_,
                               .shared_bytes = shared_bytes()});
}

}  // namespace hone
