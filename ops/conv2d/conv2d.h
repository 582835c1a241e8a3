// conv2d and conv2d_transpose. docs/workloads.md gives their fields and arithmetic.
#pragma once

#include <array>

#include "ops/linear/linear.h"

namespace hone {

/// Input n x h x w x c; weights k x r x s x (c / groups), for the transposed operator too.
struct ConvShape {
  int64_t n = 1, h = 1, w = 1, c = 1, k = 1, r = 1, s = 1;
  std::array<int64_t, 2> stride{1, 1};
  std::array<int64_t, 4> pad{};  ///< Top, left, bottom, right.
  std::array<int64_t, 2> dilation{1, 1};
  int64_t groups = 1;
  std::array<int64_t, 2> output_pad{};  ///< Transposed only.
  Layout input_layout = Layout::kNhwc;
  Layout output_layout = Layout::kNhwc;
  bool transposed = false;

  int64_t output_height() const { return output_extent(h, r, 0); }
  int64_t output_width() const { return output_extent(w, s, 1); }
  int64_t output_extent(int64_t size, int64_t filter, size_t axis) const;
  bool operator==(const ConvShape&) const = default;
};

class Conv2d final : public Linear {
 public:
  static OperatorType type(bool transposed);

  /// Throws kBadInput if it is impossible or past a limit.
  explicit Conv2d(const ConvShape& given_shape, LinearFields given_fields = {});

  std::string_view name() const override {
    return shape.transposed ? "conv2d_transpose" : "conv2d";
  }
  void write(FieldWriter& writer) const override;
  std::string summary() const override;
  int64_t flops() const override;
  int64_t least_traffic_bytes() const override;
  Features features() const override;
  std::vector<FreeSize> free_sizes() const override {
    return {{"n", shape.n}, {"h", shape.h}, {"w", shape.w}};
  }
  Workload resized(std::span<const int64_t> values) const override;

  Workload with(const LinearFields& other) const override { return Conv2d(shape, other); }
  int64_t input_channels() const override { return shape.c; }
  int64_t output_channels() const override { return shape.k; }
  int64_t output_rows() const override {
    return shape.n * shape.output_height() * shape.output_width();
  }
  int64_t reduction_length() const override { return shape.r * shape.s * (shape.c / shape.groups); }
  int64_t usual_terms() const override;

  ConvShape shape;

 private:
  Parameter lay_out(Buffer buffer, int64_t pitch) const override;
  portable::LinearJob geometry() const override;
  /// Whether such a weight times the padding is NaN is left open.
  bool defines_non_finite_weights() const override { return false; }
  double shape_distance(const Linear& other) const override;
};

}  // namespace hone
