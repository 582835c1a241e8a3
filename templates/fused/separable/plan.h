// A depthwise convolution whose results go from shared memory straight into a 1x1 one.
#pragma once

#include "ops/fused/separable_conv.h"
#include "templates/fused/family.h"

namespace hone {

class SeparablePlan {
 public:
  using Pair = LayerPair<SeparableConv>;
  static constexpr std::string_view kName = "separable";
  static constexpr auto kFiles =
      joined(kPairFiles,
             std::to_array<std::string_view>(
                 {"device/mma_ptx.cuh", "fused/separable/kernel.cuh", "fused/separable/plan.cpp"}));
  static constexpr int kMends = 0;

  static Objection why_not_applicable(const Pair& pair, const Device& device);
  static std::vector<Knob> knobs(const Pair& pair, const Device& device);

  SeparablePlan(const Pair& pair, const Device& device, const Config& config);
  Objection objection() const;
  Estimate estimate() const;
  void build(Program& program) const;

 private:
  int64_t taps() const { return op_.first.reduction_length(); }
  int64_t pixel_lanes() const { return threads_ / (problem_.c / vector_); }
  int64_t steps() const;
  int64_t parts() const;
  int64_t pixels_at_once() const;
  int64_t blocks() const;
  int64_t shared_bytes() const;
  int64_t registers() const;

  const SeparableConv& op_;
  const Problem& problem_;
  const Device& device_;
  // separable/kernel.cuh explains these, under the same names in capitals.
  int64_t tile_m_, tile_n_, vector_, threads_;
};

}  // namespace hone
