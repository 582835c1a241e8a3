// Each image times a gate for each channel, which two small layers make from the channels' means.
// docs/fusions.md gives its fields.
#pragma once

#include "ops/fused/two_layers.h"

namespace hone {

struct SqueezeShape {
  /// The most channels, and the most reduced ones.
  static constexpr int64_t kMostChannels = 2048;

  int64_t n = 1, pixels = 1, channels = 1, reduced = 1;
};

/// Its layers are 1x1 convolutions of one pixel.
class SqueezeExcite final : public TwoLayers {
 public:
  static OperatorType type();

  /// Throws kBadInput if it is impossible or past a limit.
  SqueezeExcite(const SqueezeShape& given_shape, const LinearFields& reducing,
                const LinearFields& gating);

  std::string_view name() const override { return "squeeze_excite"; }
  void write(FieldWriter& writer) const override;
  std::string summary() const override;
  Signature signature() const override;
  int64_t flops() const override {
    return TwoLayers::flops() + 2 * shape.n * shape.pixels * shape.channels;
  }
  std::vector<FreeSize> free_sizes() const override { return {{"n", shape.n}}; }
  Workload resized(std::span<const int64_t> values) const override;
  TestCases test_cases() const override;
  Reference reference() const override;

  SqueezeShape shape;
};

}  // namespace hone
