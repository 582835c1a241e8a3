#include "ops/conv2d/conv2d.h"

#include <algorithm>
#include <numeric>

#include "common/arithmetic.h"
#include "ops/linear/job.h"

namespace hone {
namespace {

Parameter images(Layout layout, int64_t n, int64_t h, int64_t w, int64_t channels, int64_t pitch) {
  const bool last = layout == Layout::kNhwc;
  const auto ordered = [&](int64_t c) {
    return last ? std::vector{n, h, w, c} : std::vector{n, c, h, w};
  };
  using Names = std::vector<std::string>;
  return {.shape = ordered(channels),
          .strides = Parameter::contiguous_strides(ordered(std::max(channels, pitch))),
          .axis_names = last ? Names{"n", "y", "x", "k"} : Names{"n", "k", "y", "x"},
          .channels_last = last};
}

}  // namespace

int64_t ConvShape::output_extent(int64_t size, int64_t filter, size_t axis) const {
  const int64_t reach = (filter - 1) * dilation[axis] + 1, pads = pad[axis] + pad[axis + 2];
  if (transposed) return (size - 1) * stride[axis] + reach - pads + output_pad[axis];
  return size + pads < reach ? 0 : (size + pads - reach) / stride[axis] + 1;
}

int64_t Conv2d::flops() const {
  if (!shape.transposed) return Linear::flops();
  return 2 * shape.n * shape.h * shape.w * shape.k * reduction_length();
}

int64_t Conv2d::least_traffic_bytes() const {
  const int64_t bytes = Linear::least_traffic_bytes();
  // A stride that is longer than the filter passes over pixels.
  const int64_t pixels = shape.n * shape.h * shape.w, taps = shape.r * shape.s;
  if (shape.transposed || output_rows() > pixels / taps) return bytes;
  return bytes - (pixels - output_rows() * taps) * shape.c * element_bytes(input_type);
}

Workload Conv2d::resized(std::span<const int64_t> values) const {
  ConvShape other = shape;
  other.n = values[0];
  other.h = values[1];
  other.w = values[2];
  return Conv2d(other, fields());
}

int64_t Conv2d::usual_terms() const {
  const auto taps = [&](int64_t filter, int64_t size, size_t axis) {
    const int64_t dilation = shape.dilation.at(axis), stride = shape.stride.at(axis);
    if (!shape.transposed) return std::min(filter, ceil_div(size, dilation));
    return std::min(ceil_div(filter, stride / std::gcd(stride, dilation)), size);
  };
  return taps(shape.r, shape.h, 0) * taps(shape.s, shape.w, 1) * (shape.c / shape.groups);
}

Parameter Conv2d::lay_out(Buffer buffer, int64_t pitch) const {
  if (buffer == kInput)
    return images(shape.input_layout, shape.n, shape.h, shape.w, shape.c, pitch);
  if (buffer == kWeights) {
    return {.shape = {shape.k, shape.r, shape.s, shape.c / shape.groups}, .channels_last = true};
  }
  return images(shape.output_layout, shape.n, shape.output_height(), shape.output_width(), shape.k,
                pitch);
}

portable::LinearJob Conv2d::geometry() const {
  const int64_t pitch = std::max(input_pitch, shape.c);
  const bool channels_last = shape.input_layout == Layout::kNhwc;
  const int64_t pixel_step = channels_last ? pitch : 1;
  return {.images = shape.n,
          .channels = shape.k,
          .group_channels = shape.k / shape.groups,
          .depth = shape.c / shape.groups,
          .y = {shape.h, shape.output_height(), shape.r, shape.stride[0], shape.pad[0],
                shape.dilation[0], shape.w * pixel_step},
          .x = {shape.w, shape.output_width(), shape.s, shape.stride[1], shape.pad[1],
                shape.dilation[1], pixel_step},
          .input_image_step = shape.h * shape.w * pitch,
          .input_depth_step = channels_last ? 1 : shape.h * shape.w,
          .weights_channel_step = reduction_length(),
          .weights_depth_step = 1,
          .transposed = shape.transposed,
          .channels_first_output = shape.output_layout == Layout::kNchw};
}

Operator::Features Conv2d::features() const {
  return {output_rows(),      shape.k,
          reduction_length(), shape.c,
          shape.r * shape.s,  shape.stride[1],
          shape.groups,       static_cast<int64_t>(shape.input_layout)};
}

double Conv2d::shape_distance(const Linear& other) const {
  const auto* that = dynamic_cast<const Conv2d*>(&other);
  if (that == nullptr) return 0;
  const ConvShape &a = shape, &b = that->shape;
  const bool same_layout = a.input_layout == b.input_layout && a.output_layout == b.output_layout;
  return 0.3 * octaves_apart(a.r * a.s, b.r * b.s) +
         0.3 * octaves_apart(a.stride[0] * a.stride[1], b.stride[0] * b.stride[1]) +
         0.3 * octaves_apart(a.groups, b.groups) + (a.dilation == b.dilation ? 0 : 0.3) +
         (same_layout ? 0 : 3);
}

}  // namespace hone
