#include "templates/support/extents.h"

#include "ops/conv2d/conv2d.h"
#include "templates/support/problem.h"

namespace hone {
namespace {

/// As ConvShape::output_extent.
SizeFormula output_extent_at(const ConvShape& conv, const SizeFormula& size, size_t axis) {
  const int64_t reach = ((axis == 0 ? conv.r : conv.s) - 1) * conv.dilation[axis] + 1;
  const int64_t pads = conv.pad[axis] + conv.pad[axis + 2], stride = conv.stride[axis];
  if (conv.transposed) return size * stride + (reach - stride - pads + conv.output_pad[axis]);
  return (size + (pads - reach + stride)) / stride;
}

/// An extent that is 1 at the top is so at every size.
SizeFormula unless_single(const SizeFormula& extent) { return extent.top() == 1 ? 1 : extent; }

}  // namespace

Strides Extents::strides(const Operand& operand, const SizeFormula& pixels) {
  const auto at_size = [&](int64_t stride) {
    const bool steps_over_all = stride >= operand.pixel * pixels.top();
    return pixels.varies() && steps_over_all ? pixels * (stride / pixels.top()) : stride;
  };
  return {at_size(operand.group), at_size(operand.image), operand.pixel, at_size(operand.channel)};
}

Extents extents_of(const Workload& workload, const Problem& top) {
  const auto* conv = workload.as<Conv2d>();
  if (conv == nullptr) {
    const SizeFormula m = SizeFormula::size(workload, "m", top.w);
    return {SizeFormula::size(workload, "batch", top.groups), 1, 1, m, 1, m};
  }
  const ConvShape& shape = conv->shape;
  const SizeFormula n = SizeFormula::size(workload, "n", shape.n);
  const SizeFormula h = SizeFormula::size(workload, "h", shape.h);
  const SizeFormula w = SizeFormula::size(workload, "w", shape.w);
  // A 1x1 convolution may have been made one row, of an image or of all.
  if (top.n != shape.n) return {top.groups, 1, 1, n * h * w, 1, n * h * w};
  if (top.h != shape.h) return {top.groups, n, 1, h * w, 1, h * w};
  return {top.groups,
          n,
          h,
          w,
          unless_single(output_extent_at(shape, h, 0)),
          unless_single(output_extent_at(shape, w, 1))};
}

}  // namespace hone
