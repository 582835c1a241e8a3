// A convolution with what would otherwise be a launch before or after it. docs/fusions.md gives its
// fields and arithmetic.
#pragma once

#include <optional>

#include "ops/conv2d/conv2d.h"

namespace hone {

/// Every window holds at least one of the image's pixels.
struct Pooling {
  bool averages = false;
  std::array<int64_t, 2> window{1, 1}, stride{1, 1};
  std::array<int64_t, 4> pad{};  ///< Top, left, bottom, right.
  bool pads_with_zeros = false;  ///< If not, padding is left out, which only a maximum may do.
  /// Above 0 if the convolution's own result is stored too: the channels of the tensor it lies in.
  int64_t unpooled_pitch = 0;

  int64_t outputs(int64_t size, size_t axis) const {
    return (size + pad[axis] + pad[axis + 2] - window[axis]) / stride[axis] + 1;
  }
  /// How many pixels lie under so many neighbouring windows.
  int64_t span(int64_t windows, size_t axis) const {
    return (windows - 1) * stride[axis] + window[axis];
  }
  bool operator==(const Pooling&) const = default;
};

struct ConvEdges {
  bool narrows_input = false;  ///< The input is f32, and is rounded as it is read.
  std::optional<Pooling> pooling;
  std::array<int64_t, 2> upsample{1, 1};

  bool upsamples() const { return upsample[0] * upsample[1] > 1; }
  bool resamples() const { return pooling || upsamples(); }
  bool operator==(const ConvEdges&) const = default;
};

class FusedConv final : public Operator, public ConvEdges {
 public:
  /// The others are Linear's. `conv.output_pitch` is that of the last result.
  static constexpr Buffer kUnpooled{16};
  static OperatorType type();

  /// Throws kBadInput if it is impossible or past a limit.
  FusedConv(Conv2d given_conv, const ConvEdges& given_edges);

  std::string_view name() const override { return "conv2d_fused"; }
  void write(FieldWriter& writer) const override;
  std::string summary() const override;
  Signature signature() const override;
  Precision arithmetic() const override { return conv.precision; }
  int64_t flops() const override { return conv.flops(); }
  std::vector<FreeSize> free_sizes() const override { return {{"n", conv.shape.n}}; }
  Workload resized(std::span<const int64_t> values) const override;
  TestCases test_cases() const override;
  Reference reference() const override;
  Features features() const override { return conv.features(); }
  double distance(const Operator& other) const override;

  /// Of the last result: its height for axis 0, and its width for 1.
  int64_t output_extent(size_t axis) const;

  Conv2d conv;

 private:
  int64_t unpooled_extent(size_t axis) const;
  void check_pooling() const;
};

}  // namespace hone
