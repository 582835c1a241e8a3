// A convolution's text, and the limits on its fields.
#include "workload/fields.h"
#include "ops/conv2d/conv2d.h"

namespace hone {
namespace {

constexpr std::array kConvExtents{std::pair{"h", &ConvShape::h}, std::pair{"w", &ConvShape::w},
                                  std::pair{"c", &ConvShape::c}, std::pair{"k", &ConvShape::k},
                                  std::pair{"r", &ConvShape::r}, std::pair{"s", &ConvShape::s}};

Workload read_conv(FieldReader& fields, bool transposed) {
  ConvShape conv{.transposed = transposed};
  fields.read("n", conv.n);
  for (const auto& [name, extent] : kConvExtents) fields.require(name, conv.*extent);
  fields.read("stride", conv.stride);
  fields.read("pad", conv.pad);
  fields.read("dilation", conv.dilation);
  fields.read("groups", conv.groups);
  fields.read("output_pad", conv.output_pad);
  const auto layout = [&](std::string_view name, Layout otherwise) {
    const auto text = fields.take(name);
    return text ? parse_layout(*text, name) : otherwise;
  };
  const Layout both = layout("layout", Layout::kNhwc);
  conv.input_layout = layout("input_layout", both);
  conv.output_layout = layout("output_layout", both);
  return Conv2d(conv, read_linear_fields(fields));
}

void check_conv_extents(const ConvShape& conv) {
  check_extent("n", conv.n);
  for (const auto& [name, extent] : kConvExtents) check_extent(name, conv.*extent);
  check_extent("groups", conv.groups);
  for (const int64_t value : conv.stride) check_extent("stride", value);
  for (const int64_t value : conv.dilation) check_extent("dilation", value);
  for (const int64_t value : conv.pad) check_extent("pad", value, 0);
  for (const int64_t value : conv.output_pad) check_extent("output_pad", value, 0);
  if (!conv.transposed && conv.output_pad != ConvShape{}.output_pad) {
    bad_input("output_pad is for conv2d_transpose only");
  }
  if (conv.c % conv.groups != 0 || conv.k % conv.groups != 0) {
    bad_input("groups={} must divide both c={} and k={}", conv.groups, conv.c, conv.k);
  }
  check_extent("the padded height", conv.h + conv.pad[0] + conv.pad[2]);
  check_extent("the padded width", conv.w + conv.pad[1] + conv.pad[3]);
  check_extent("the dilated filter height", (conv.r - 1) * conv.dilation[0] + 1);
  check_extent("the dilated filter width", (conv.s - 1) * conv.dilation[1] + 1);
  if (conv.output_height() < 1 || conv.output_width() < 1) {
    bad_input("a {}x{} filter on a {}x{} image leaves no output with this padding and dilation",
              conv.r, conv.s, conv.h, conv.w);
  }
  check_extent("the output height", conv.output_height());
  check_extent("the output width", conv.output_width());
}

}  // namespace

OperatorType Conv2d::type(bool transposed) {
  return {transposed ? "conv2d_transpose" : "conv2d",
          [transposed](FieldReader& reader) { return read_conv(reader, transposed); },
          &reference_code()};
}

Conv2d::Conv2d(const ConvShape& given_shape, LinearFields given_fields)
    : Linear(std::move(given_fields)), shape(given_shape) {
  check_conv_extents(shape);
  const int64_t height = shape.output_height(), width = shape.output_width();
  const int64_t group_c = shape.c / shape.groups;
  check_product("the input's elements are",
                {shape.n, shape.h, shape.w, std::max(shape.c, input_pitch)}, kMaxElements);
  check_product("the weights' elements are", {shape.k, shape.r, shape.s, group_c}, kMaxElements);
  check_product("the output's elements are",
                {shape.n, height, width, std::max(shape.k, output_pitch)}, kMaxElements);
  check_product("the terms of one sum are", {shape.r, shape.s, group_c}, kMaxExtent);
  check_product(
      "the multiply-adds are",
      {shape.n, std::max(height, shape.h), std::max(width, shape.w), shape.k, reduction_length()},
      kMaxMultiplyAdds);
  if (has_step(StepKind::kGate)) bad_input("only a dense layer takes a gate");
  make_canonical(*this, shape.c, shape.k);
}

void Conv2d::write(FieldWriter& writer) const {
  const ConvShape usual;
  writer.put_familiar("n", shape.n, usual.n);
  for (const auto& [field, extent] : kConvExtents) writer.put(field, shape.*extent);
  writer.put_familiar("stride", shape.stride, usual.stride);
  writer.put_familiar("pad", shape.pad, usual.pad);
  writer.put_familiar("dilation", shape.dilation, usual.dilation);
  writer.put_familiar("groups", shape.groups, usual.groups);
  if (shape.output_pad != usual.output_pad) writer.put("output_pad", shape.output_pad);
  if (shape.input_layout == shape.output_layout) {
    writer.put_familiar("layout", to_text(shape.input_layout), to_text(usual.input_layout));
  } else {
    writer.put("input_layout", to_text(shape.input_layout));
    writer.put("output_layout", to_text(shape.output_layout));
  }
  write_linear_fields(*this, writer);
}

std::string Conv2d::summary() const {
  std::string text = fmt::format("{}x{}x{}x{} -> {} {}x{}", shape.n, shape.h, shape.w, shape.c,
                                 shape.k, shape.r, shape.s);
  if (shape.stride[0] > 1)
    text += fmt::format("{}{}", shape.transposed ? '*' : '/', shape.stride[0]);
  if (shape.groups > 1) text += fmt::format(" g{}", shape.groups);
  return fmt::format("{} {}", text, to_text(precision));
}

}  // namespace hone
