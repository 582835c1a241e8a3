// A depthwise convolution and the 1x1 one that follows it. docs/fusions.md gives its fields.
#pragma once

#include "ops/fused/two_layers.h"

namespace hone {

class SeparableConv final : public TwoLayers {
 public:
  static OperatorType type();

  /// Throws kBadInput unless they are such layers, and the second takes what the first gives.
  SeparableConv(Conv2d depthwise, Conv2d pointwise);

  std::string_view name() const override { return "separable_conv2d"; }
  void write(FieldWriter& writer) const override;
  std::string summary() const override;
  Signature signature() const override;
  std::vector<FreeSize> free_sizes() const override { return {{"n", first.shape.n}}; }
  Workload resized(std::span<const int64_t> values) const override;
  TestCases test_cases() const override;
  Reference reference() const override;
};

}  // namespace hone
