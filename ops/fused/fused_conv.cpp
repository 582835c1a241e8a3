#include "ops/fused/fused_conv.h"

#include <algorithm>
#include <limits>

#include "ops/fused/reference_code.h"
#include "workload/fields.h"
#include "workload/test_cases.h"

namespace hone {
namespace {

constexpr auto kPoolNames = std::to_array<std::string_view>({"none", "max", "average"});
constexpr auto kPaddingNames = std::to_array<std::string_view>({"left_out", "zeros"});
constexpr auto kSourceNames = std::to_array<std::string_view>({"same", "f32"});
constexpr int64_t kMostWindow = 32, kMostUpsampling = 8;

std::optional<Pooling> read_pooling(FieldReader& reader) {
  size_t kind = 0;
  reader.read("pool", kPoolNames, kind);
  if (kind == 0) return std::nullopt;
  Pooling pooling{.averages = kind == 2};
  reader.read("pool_window", pooling.window);
  pooling.stride = pooling.window;
  reader.read("pool_stride", pooling.stride);
  reader.read("pool_pad", pooling.pad);
  reader.read("pool_padding", kPaddingNames, pooling.pads_with_zeros);
  reader.read("unpooled_pitch", pooling.unpooled_pitch);
  return pooling;
}

Workload read_fused_conv(FieldReader& reader) {
  ConvEdges edges;
  reader.read("source_type", kSourceNames, edges.narrows_input);
  edges.pooling = read_pooling(reader);
  reader.read("upsample", edges.upsample);
  return FusedConv(*Conv2d::type(false).read(reader).as<Conv2d>(), edges);
}

void check_from_one_to(int64_t most, std::string_view field, std::array<int64_t, 2> values) {
  for (const int64_t value : values) {
    if (value < 1 || value > most) bad_input("{} must be from 1 to {}, not {}", field, most, value);
  }
}

}  // namespace

OperatorType FusedConv::type() {
  return {"conv2d_fused", read_fused_conv, &fused_reference_code()};
}

FusedConv::FusedConv(Conv2d given_conv, const ConvEdges& given_edges)
    : ConvEdges(given_edges), conv(std::move(given_conv)) {
  if (conv.precision == Precision::kInt8 || conv.shape.transposed || !conv.constant_weights) {
    bad_input("conv2d_fused takes floats and constant weights, and is not transposed");
  }
  check_from_one_to(kMostUpsampling, "upsample", upsample);
  if (!narrows_input && !resamples()) bad_input("with nothing fused into it, this is a conv2d");
  if (narrows_input && conv.input_type == ElementType::kF32) {
    bad_input("source_type=f32 needs precision=fp16 or bf16");
  }
  if (pooling && upsamples()) bad_input("pool and upsample do not go together");
  if (resamples() && conv.shape.output_layout != Layout::kNhwc) {
    bad_input("pool and upsample need output_layout=nhwc");
  }
  if (pooling) check_pooling();
  if (pooling && pooling->pad == Pooling{}.pad) pooling->pads_with_zeros = false;
  const int64_t pitch =
      std::max({conv.shape.k, conv.output_pitch, pooling ? pooling->unpooled_pitch : 0});
  check_product("the output's elements are", {conv.output_rows(), upsample[0], upsample[1], pitch},
                kMaxElements);
}

void FusedConv::check_pooling() const {
  check_from_one_to(kMostWindow, "pool_window", pooling->window);
  check_from_one_to(kMostWindow, "pool_stride", pooling->stride);
  const bool keeps = pooling->unpooled_pitch != 0;
  if (keeps) check_extent("unpooled_pitch", pooling->unpooled_pitch, conv.shape.k);
  for (size_t axis = 0; axis < 2; ++axis) {
    const int64_t size = unpooled_extent(axis), window = pooling->window[axis];
    const int64_t before = pooling->pad[axis], after = pooling->pad[axis + 2];
    if (std::min(before, after) < 0 || std::max(before, after) >= window) {
      bad_input("pool_pad must be 0 or more, and less than the window");
    }
    if (size + before + after < window) bad_input("pool_window is larger than the padded image");
    if (pooling->averages && before + after > 0 && !pooling->pads_with_zeros) {
      bad_input("an average with pool_pad needs pool_padding=zeros");
    }
    const bool covers = pooling->stride[axis] <= window &&
                        pooling->span(output_extent(axis), axis) >= before + size;
    if (keeps && !covers) bad_input("unpooled_pitch needs windows that cover every pixel");
  }
}

int64_t FusedConv::unpooled_extent(size_t axis) const {
  return axis == 0 ? conv.shape.output_height() : conv.shape.output_width();
}

int64_t FusedConv::output_extent(size_t axis) const {
  const int64_t size = unpooled_extent(axis);
  return pooling ? pooling->outputs(size, axis) : size * upsample[axis];
}

void FusedConv::write(FieldWriter& writer) const {
  conv.write(writer);
  if (narrows_input) writer.put("source_type", "f32");
  if (upsamples()) writer.put("upsample", upsample);
  if (!pooling) return;
  writer.put("pool", pooling->averages ? "average" : "max");
  writer.put("pool_window", pooling->window);
  if (pooling->stride != pooling->window) writer.put("pool_stride", pooling->stride);
  if (pooling->pad != Pooling{}.pad) writer.put("pool_pad", pooling->pad);
  if (pooling->pads_with_zeros) writer.put("pool_padding", "zeros");
  if (pooling->unpooled_pitch != 0) writer.put("unpooled_pitch", pooling->unpooled_pitch);
}

std::string FusedConv::summary() const {
  return conv.summary() + (narrows_input ? " from f32" : "") + (pooling ? ", pooled" : "") +
         (upsamples() ? ", upsampled" : "");
}

Signature FusedConv::signature() const {
  Signature result = conv.signature();
  const auto images = [&](Parameter like, int64_t height, int64_t width, int64_t pitch) {
    like.shape = {conv.shape.n, height, width, conv.shape.k};
    like.strides =
        Parameter::contiguous_strides({conv.shape.n, height, width, std::max(conv.shape.k, pitch)});
    return like;
  };
  for (Parameter& each : result.parameters) {
    each.may_alias.reset();
    if (each.buffer == Linear::kInput && narrows_input) each.type = ElementType::kF32;
    if (each.buffer == Linear::kOutput && resamples()) {
      each = images(each, output_extent(0), output_extent(1), conv.output_pitch);
    }
  }
  if (!pooling || pooling->unpooled_pitch == 0) return result;
  Parameter unpooled = images(*result.find(Linear::kOutput), unpooled_extent(0), unpooled_extent(1),
                              pooling->unpooled_pitch);
  unpooled.buffer = kUnpooled;
  unpooled.name = "unpooled";
  result.parameters.push_back(std::move(unpooled));
  return result;
}

Workload FusedConv::resized(std::span<const int64_t> values) const {
  ConvShape other = conv.shape;
  other.n = values[0];
  return FusedConv(Conv2d(other, conv.fields()), *this);
}

TestCases FusedConv::test_cases() const {
  TestCases cases = conv.test_cases();
  const auto adapt = [&](TestCase& test) {
    if (pooling && pooling->unpooled_pitch != 0) {
      test.bounds[kUnpooled] = test.bounds.at(Linear::kOutput);
    }
    // An average of rounded values is not exact, whatever its terms.
    if (pooling && pooling->averages) {
      test.bounds[Linear::kOutput] = cases.usual.bounds.at(Linear::kOutput);
    }
    for (Patch& patch : test.inputs.patches) {
      if (!narrows_input || patch.buffer != Linear::kInput) continue;
      const auto type = static_cast<portable::Type>(conv.input_type);
      const auto value = static_cast<float>(
          portable::load(type, reinterpret_cast<portable::Word>(patch.bytes.data()), 0));
      patch = {patch.buffer, 2 * patch.offset_bytes,
               std::string(reinterpret_cast<const char*>(&value), sizeof value)};
    }
  };
  adapt(cases.usual);
  for (TestCase& test : cases.strict) adapt(test);
  if (cases.non_finite) adapt(*cases.non_finite);
  return cases;
}

double FusedConv::distance(const Operator& other) const {
  const auto* that = dynamic_cast<const FusedConv*>(&other);
  if (that == nullptr) return std::numeric_limits<double>::infinity();
  const bool is_alike = static_cast<const ConvEdges&>(*this) == *that;
  return conv.distance(that->conv) + (is_alike ? 0 : 2);
}

}  // namespace hone
