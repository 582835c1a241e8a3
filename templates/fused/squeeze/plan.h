// Squeeze and excite in one launch, with a cluster of blocks for each image.
#pragma once

#include "ops/fused/squeeze_excite.h"
#include "templates/fused/family.h"

namespace hone {

class SqueezePlan {
 public:
  using Pair = LayerPair<SqueezeExcite>;
  static constexpr std::string_view kName = "squeeze";
  static constexpr auto kFiles = joined(
      kPairFiles,
      std::to_array<std::string_view>({"fused/squeeze/kernel.cuh", "fused/squeeze/plan.cpp"}));
  static constexpr int kMends = 0;

  static Objection why_not_applicable(const Pair& pair, const Device& device);
  static std::vector<Knob> knobs(const Pair& pair, const Device& device);

  SqueezePlan(const Pair& pair, const Device& device, const Config& config);
  Objection objection() const;
  Estimate estimate() const;
  void build(Program& program) const;

 private:
  int64_t vector() const { return 16 / problem_.input.bytes(); }
  int64_t slice() const;
  int64_t pixel_lanes() const { return threads_ / (slice() / vector()); }
  int64_t batch() const;
  int64_t shared_bytes() const;
  int64_t registers() const { return 28 + 4 * batch(); }

  const SqueezeExcite& op_;
  const Problem& problem_;
  const Device& device_;
  // squeeze/kernel.cuh explains these, under the same names in capitals.
  int64_t cluster_, threads_;
};

}  // namespace hone
