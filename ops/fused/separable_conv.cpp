#include "ops/fused/separable_conv.h"

#include "ops/fused/reference_code.h"
#include "workload/fields.h"
#include "workload/test_cases.h"

namespace hone {

OperatorType SeparableConv::type() {
  const auto read = [](FieldReader& reader) -> Workload {
    ConvShape shape;
    int64_t channels = 1;
    reader.read("n", shape.n);
    reader.require("h", shape.h);
    reader.require("w", shape.w);
    reader.require("c", shape.c);
    reader.require("k", channels);
    reader.require("r", shape.r);
    reader.require("s", shape.s);
    reader.read("stride", shape.stride);
    reader.read("pad", shape.pad);
    reader.read("dilation", shape.dilation);
    shape.k = shape.groups = shape.c;
    const auto [former, latter] = read_layers(reader);
    Conv2d depthwise(shape, former);
    return SeparableConv(std::move(depthwise),
                         Conv2d(pointwise_over(shape, shape.c, channels), latter));
  };
  return {"separable_conv2d", read, &fused_reference_code()};
}

SeparableConv::SeparableConv(Conv2d depthwise, Conv2d pointwise)
    : TwoLayers(std::move(depthwise), std::move(pointwise)) {
  const ConvShape& shape = first.shape;
  if (shape.groups != shape.c || shape.k != shape.c ||
      second.shape != pointwise_over(shape, shape.c, second.shape.k)) {
    bad_input("a separable convolution is a depthwise one, and then a plain 1x1 one");
  }
}

void SeparableConv::write(FieldWriter& writer) const {
  const ConvShape &shape = first.shape, usual;
  writer.put_familiar("n", shape.n, usual.n);
  writer.put("h", shape.h);
  writer.put("w", shape.w);
  writer.put("c", shape.c);
  writer.put("k", second.shape.k);
  writer.put("r", shape.r);
  writer.put("s", shape.s);
  writer.put_familiar("stride", shape.stride, usual.stride);
  writer.put_familiar("pad", shape.pad, usual.pad);
  writer.put_familiar("dilation", shape.dilation, usual.dilation);
  write_layers(writer);
}

std::string SeparableConv::summary() const {
  return fmt::format("{}, then 1x1 -> {}", first.summary(), second.shape.k);
}

Signature SeparableConv::signature() const {
  return signature_with(*first.signature().find(Linear::kInput),
                        *second.signature().find(Linear::kOutput));
}

Workload SeparableConv::resized(std::span<const int64_t> values) const {
  ConvShape shape = first.shape;
  shape.n = values[0];
  return SeparableConv(Conv2d(shape, first.fields()),
                       Conv2d(pointwise_over(shape, shape.c, second.shape.k), second.fields()));
}

TestCases SeparableConv::test_cases() const {
  TestCase odd = joint_case("with NaN and infinities among the inputs");
  const auto add_patches = [&](const Conv2d& layer, Buffer buffer) {
    const TestCase own = layer.test_cases().non_finite.value();
    for (const Patch& patch : own.inputs.patches) {
      if (patch.buffer == buffer) odd.inputs.patches.push_back(patch);
    }
  };
  add_patches(first, Linear::kInput);
  add_patches(second, Linear::kResidual);
  return {joint_case("on random inputs"), {}, std::move(odd)};
}

}  // namespace hone
