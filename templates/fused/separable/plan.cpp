#include "templates/fused/separable/plan.h"

#include <algorithm>

#include "common/arithmetic.h"
#include "templates/support/cost.h"

namespace hone {

Objection SeparablePlan::why_not_applicable(const Pair& pair, const Device& device) {
  const ConvShape& shape = pair.op.first.shape;
  if (auto objection = needs_tensor_cores(pair.second, device)) return objection;
  if (shape.c * pair.second.input.bytes() % 16 != 0) return "a pixel must be whole 16-byte vectors";
  if (shape.r * shape.s > 49) return "the filter does not fit the registers";
  const double padded_pixels =
      real(shape.h + shape.pad[0] + shape.pad[2]) * real(shape.w + shape.pad[1] + shape.pad[3]);
  if (real(shape.n + 1) * padded_pixels * real(shape.c) >= 0x1p30) return "its offsets are 32-bit";
  return std::nullopt;
}

std::vector<Knob> SeparablePlan::knobs(const Pair& pair, const Device& /*device*/) {
  const Problem& problem = pair.second;
  return {{"tile_m", sizes_up_to({2, 4, 8, 16, 32, 64, 128}, problem.rows())},
          {"tile_n", sizes_up_to({8, 16, 24, 32, 40, 48, 64, 80, 96, 128}, problem.k)},
          {"vector", sizes_up_to({2, 4, 8}, 16 / problem.input.bytes())},
          {"threads", {128, 256, 512, 1024}}};
}

SeparablePlan::SeparablePlan(const Pair& pair, const Device& device, const Config& config)
    : op_(pair.op),
      problem_(pair.second),
      device_(device),
      tile_m_(knob(config, "tile_m")),
      tile_n_(knob(config, "tile_n")),
      vector_(knob(config, "vector")),
      threads_(knob(config, "threads")) {}

int64_t SeparablePlan::steps() const { return ceil_div(problem_.c * problem_.input.bytes(), 32); }

int64_t SeparablePlan::parts() const {
  const int64_t spare = threads_ / 32 / (ceil_div(tile_m_, 16) * tile_n_ / 8);
  return std::max<int64_t>(std::min({spare, steps() / 4, int64_t{8}}), 1);
}

int64_t SeparablePlan::pixels_at_once() const {
  const int64_t window_words = taps() * vector_ * problem_.input.bytes() / 4;
  return window_words <= 18 && tile_m_ > pixel_lanes() ? 2 : 1;
}

int64_t SeparablePlan::blocks() const {
  return ceil_div(problem_.rows(), tile_m_) * ceil_div(problem_.k, tile_n_);
}

int64_t SeparablePlan::shared_bytes() const {
  return (tile_m_ + tile_n_) * (steps() * 32 + 16) + 4 * parts() * tile_m_ * (tile_n_ + 8) +
         12 * tile_n_;
}

int64_t SeparablePlan::registers() const {
  return 28 + 3 * vector_ + taps() * vector_ * (4 + pixels_at_once() * problem_.input.bytes()) / 4 +
         tile_m_ * tile_n_ * problem_.output.bytes() / 4 / threads_;
}

Objection SeparablePlan::objection() const {
  if (pixel_lanes() == 0) return "a pixel has more vectors than the block has threads";
  if (pixel_lanes() >= 2 * tile_m_ && threads_ > 128) return "most threads would have no pixel";
  if (tile_m_ > 16 * pixel_lanes() || tile_m_ * tile_n_ > 32 * threads_) {
    return "the tile is too large for its threads";
  }
  return check_launch(device_, blocks(), threads_, shared_bytes(), registers());
}

Estimate SeparablePlan::estimate() const {
  const int64_t products = ceil_div(tile_m_, 16) * tile_n_ / 8, warps = threads_ / 32;
  const double area = real(tile_m_ * tile_n_),
               pixel_bytes = real(problem_.c * problem_.input.bytes());
  Estimate estimate{.blocks = real(blocks()),
                    .threads = real(threads_),
                    .shared_bytes = real(shared_bytes()),
                    .registers = real(registers()),
                    .tile_m = real(tile_m_),
                    .tile_n = real(tile_n_),
                    .tile_k = real(vector_),
                    .steps = real(ceil_div(tile_m_, pixel_lanes())),
                    .stages = real(pixels_at_once()),
                    .split = real(parts()),
                    .useful_share = real(problem_.outputs()) / (real(blocks()) * area)};
  const double pixel_instructions = 30 + real(taps() * (3 + 2 * vector_) + 4 * vector_);
  const double pixel_warps = real(ceil_div(tile_m_ * problem_.c / vector_, 32));
  const double multiplying_cycles =
      real(ceil_div(products * parts(), warps)) * (60 + 35 * real(ceil_div(steps(), parts())));
  const double weight_bytes = pixel_bytes * real(tile_n_ + taps());
  complete_estimate(
      estimate,
      {.tiles = estimate.blocks,
       .shared_cycles = real(tile_m_ * taps()) * pixel_bytes / 64 + 6 * real(products * steps()),
       .issue_cycles = (pixel_warps * pixel_instructions + 9 * real(products * steps())) / 3.6,
       .load_bytes =
           real((tile_m_ + 2) * op_.first.shape.r * op_.first.shape.stride[1]) * pixel_bytes +
           weight_bytes,
       .store_bytes = area * real(problem_.output.bytes()),
       .serial_cycles =
           400 + multiplying_cycles + estimate.steps * (pixel_instructions + 250 / estimate.stages),
       .prologue_cycles = 900,
       .early_bytes = weight_bytes},
      problem_, device_);
  return estimate;
}

void SeparablePlan::build(Program& program) const {
  program.recipe().arithmetic = tensor_arithmetic(problem_.precision);
  const ConvShape& first = op_.first.shape;
  KernelSpec spec{
      .name = kName,
      .files = {"device/mma_ptx.cuh", "fused/separable/kernel.cuh"},
      .parameters = {{"TILE_M", tile_m_},
                     {"TILE_N", tile_n_},
                     {"VECTOR", vector_},
                     {"PARTS", parts()},
                     {"PIXELS_AT_ONCE", pixels_at_once()},
                     {"RUN", std::min<int64_t>(problem_.output_vector_width(), 4)},
                     {"SHARED_BYTES", shared_bytes()},
                     {"FIRST_H", first.h},
                     {"FIRST_W", first.w},
                     {"FIRST_P", first.output_height()},
                     {"FIRST_Q", first.output_width()},
                     {"FIRST_R", first.r},
                     {"FIRST_S", first.s},
                     {"FIRST_STRIDE_Y", first.stride[0]},
                     {"FIRST_STRIDE_X", first.stride[1]},
                     {"FIRST_DILATION_Y", first.dilation[0]},
                     {"FIRST_DILATION_X", first.dilation[1]},
                     {"FIRST_PAD_Y", first.pad[0]},
                     {"FIRST_PAD_X", first.pad[1]}},
      .blocks = ceil_div(problem_.sized_rows(), tile_m_) * ceil_div(problem_.k, tile_n_),
      .threads = threads_,
      .shared_bytes = shared_bytes()};
  add_first_layer(op_, spec);
  program.launch(problem_, spec);
}

}  // namespace hone
