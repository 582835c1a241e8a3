#include "templates/fused/squeeze/plan.h"

#include <algorithm>

#include "common/arithmetic.h"
#include "templates/support/cost.h"

namespace hone {

Objection SqueezePlan::why_not_applicable(const Pair& pair, const Device& device) {
  const SqueezeShape& shape = pair.op.shape;
  if (auto objection = needs_gpu(device, 61)) return objection;
  if (shape.channels * pair.second.input.bytes() % 16 != 0) {
    return "a pixel must be whole 16-byte vectors";
  }
  if (shape.pixels * shape.channels >= 1 << 30) return "its offsets in an image are 32-bit";
  return std::nullopt;
}

std::vector<Knob> SqueezePlan::knobs(const Pair& /*pair*/, const Device& device) {
  const bool has_clusters = device.compute_capability >= 90;
  return {{"split", sizes_up_to({1, 2, 3, 4, 5, 6, 7, 8}, has_clusters ? 8 : 1)},
          {"threads", {128, 256, 512, 1024}}};
}

SqueezePlan::SqueezePlan(const Pair& pair, const Device& device, const Config& config)
    : op_(pair.op),
      problem_(pair.second),
      device_(device),
      cluster_(knob(config, "split")),
      threads_(knob(config, "threads")) {}

int64_t SqueezePlan::slice() const { return round_up(ceil_div(problem_.k, cluster_), vector()); }

int64_t SqueezePlan::batch() const {
  return std::min<int64_t>(ceil_div(op_.shape.pixels, std::max<int64_t>(pixel_lanes(), 1)), 8);
}

int64_t SqueezePlan::shared_bytes() const {
  const int64_t weights = problem_.c * (2 * slice() + vector()) * problem_.weights.bytes();
  return weights + round_up(4 * ((pixel_lanes() + 5) * slice() + (cluster_ + 1) * problem_.c), 16);
}

Objection SqueezePlan::objection() const {
  if ((cluster_ - 1) * slice() >= problem_.k) return "a block of the split would have no channel";
  if (pixel_lanes() == 0) return "a block has more vectors of channels than threads";
  return check_launch(device_, op_.shape.n * cluster_, threads_, shared_bytes(), registers());
}

Estimate SqueezePlan::estimate() const {
  const double elements = real(op_.shape.pixels * slice()),
               weights = real(2 * problem_.c * slice());
  const double bytes = real(problem_.input.bytes());
  Estimate estimate{.blocks = real(op_.shape.n * cluster_),
                    .threads = real(threads_),
                    .shared_bytes = real(shared_bytes()),
                    .registers = real(registers()),
                    .tile_m = real(pixel_lanes()),
                    .tile_n = real(slice()),
                    .steps = real(ceil_div(op_.shape.pixels, pixel_lanes() * batch())),
                    .stages = real(batch()),
                    .split = real(cluster_),
                    .useful_share = real(problem_.k) / real(slice() * cluster_)};
  complete_estimate(estimate,
                    {.tiles = estimate.blocks,
                     .issue_cycles = (6 * elements + 3 * weights) / 110 + real(threads_),
                     .load_bytes = (2 * elements + weights) * bytes,
                     .store_bytes = elements * bytes,
                     .serial_cycles = 1500 + 900 * estimate.steps + 8 * weights / real(threads_) +
                                      (cluster_ > 1 ? 600 : 0),
                     .prologue_cycles = 900,
                     .early_bytes = weights * bytes,
                     .cluster = real(cluster_)},
                    problem_, device_);
  return estimate;
}

void SqueezePlan::build(Program& program) const {
  program.recipe().arithmetic = "fp32";
  KernelSpec spec{.name = kName,
                  .files = {"fused/squeeze/kernel.cuh"},
                  .parameters = {{"PIXELS", op_.shape.pixels},
                                 {"CLUSTER", cluster_},
                                 {"SLICE", slice()},
                                 {"BATCH", batch()},
                                 {"SHARED_BYTES", shared_bytes()}},
                  .blocks = problem_.sized_rows() * cluster_,
                  .threads = threads_,
                  .shared_bytes = shared_bytes(),
                  .cluster = cluster_};
  add_first_layer(op_, spec);
  program.launch(problem_, spec);
}

}  // namespace hone
