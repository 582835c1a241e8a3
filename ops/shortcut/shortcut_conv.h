// The sum of two 1x1 convolutions of two images, as where a residual block's shortcut has a layer
// of its own. docs/fusions.md gives its fields.
#pragma once

#include "ops/fused/two_layers.h"

namespace hone {

/// The first layer is the shortcut's, and may have a stride. Its results are added to the second's
/// sums, ahead of that one's epilogue.
class ShortcutConv final : public TwoLayers {
 public:
  static constexpr Buffer kFirstInput{19};
  static OperatorType type();

  /// Throws kBadInput unless they are such layers, with outputs of one shape.
  ShortcutConv(Conv2d shortcut, Conv2d last);

  std::string_view name() const override { return "shortcut_conv2d"; }
  void write(FieldWriter& writer) const override;
  std::string summary() const override;
  Signature signature() const override;
  int64_t least_traffic_bytes() const override;
  std::vector<FreeSize> free_sizes() const override { return {{"n", first.shape.n}}; }
  Workload resized(std::span<const int64_t> values) const override;
  TestCases test_cases() const override;
  Reference reference() const override;

  /// What follows the sum of both layers' products. Its bias is the sum of theirs.
  EpilogueSteps joint_epilogue() const;

 private:
  static const ReferenceCode& reference_code();
};

}  // namespace hone
