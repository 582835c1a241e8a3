#include "ops/fused/squeeze_excite.h"

#include <cmath>

#include "ops/fused/reference_code.h"
#include "workload/fields.h"
#include "workload/test_cases.h"

namespace hone {
namespace {

const SqueezeShape& checked(const SqueezeShape& shape) {
  check_extent("n", shape.n);
  check_extent("pixels", shape.pixels);
  for (const auto& [field, value] : {std::pair{"c", shape.channels}, {"reduced", shape.reduced}}) {
    if (value >= 1 && value <= SqueezeShape::kMostChannels) continue;
    bad_input("{} must be from 1 to {}, not {}", field, SqueezeShape::kMostChannels, value);
  }
  check_product("the input's elements are", {shape.n, shape.pixels, shape.channels}, kMaxElements);
  return shape;
}

Conv2d layer_of(const SqueezeShape& shape, int64_t from, int64_t to, const LinearFields& fields) {
  return Conv2d({.n = checked(shape).n, .c = from, .k = to}, fields);
}

}  // namespace

OperatorType SqueezeExcite::type() {
  const auto read = [](FieldReader& reader) -> Workload {
    SqueezeShape given;
    reader.read("n", given.n);
    reader.require("pixels", given.pixels);
    reader.require("c", given.channels);
    reader.require("reduced", given.reduced);
    const auto [reducing, gating] = read_layers(reader);
    return SqueezeExcite(given, reducing, gating);
  };
  return {"squeeze_excite", read, &fused_reference_code()};
}

SqueezeExcite::SqueezeExcite(const SqueezeShape& given_shape, const LinearFields& reducing,
                             const LinearFields& gating)
    : TwoLayers(layer_of(given_shape, given_shape.channels, given_shape.reduced, reducing),
                layer_of(given_shape, given_shape.reduced, given_shape.channels, gating)),
      shape(given_shape) {
  if (second.has_step(StepKind::kResidual)) bad_input("squeeze_excite takes no residual");
}

void SqueezeExcite::write(FieldWriter& writer) const {
  writer.put_familiar("n", shape.n, int64_t{1});
  writer.put("pixels", shape.pixels);
  writer.put("c", shape.channels);
  writer.put("reduced", shape.reduced);
  write_layers(writer);
}

std::string SqueezeExcite::summary() const {
  return fmt::format("{} {}x{}x{} by {} {}", name(), shape.n, shape.pixels, shape.channels,
                     shape.reduced, to_text(arithmetic()));
}

Signature SqueezeExcite::signature() const {
  const auto images = [&](Buffer buffer, const char* its_name, ParameterRole role) {
    Parameter made{
        buffer, its_name, role, first.input_type, {shape.n, shape.pixels, shape.channels}};
    made.axis_names = {"n", "pixel", "c"};
    return made;
  };
  return signature_with(images(Linear::kInput, "input", ParameterRole::kInput),
                        images(Linear::kOutput, "output", ParameterRole::kOutput));
}

Workload SqueezeExcite::resized(std::span<const int64_t> values) const {
  SqueezeShape other = shape;
  other.n = values[0];
  return SqueezeExcite(other, first.fields(), second.fields());
}

TestCases SqueezeExcite::test_cases() const {
  TestCase usual = joint_case("on random inputs");
  // The means of random values are near 0, and the gates must still depend on them.
  const auto growth = static_cast<float>(std::sqrt(std::min(shape.pixels, int64_t{1} << 20)));
  ValueRange& weights = usual.inputs.ranges.at(kFirstWeights);
  weights = {weights.low * growth, weights.high * growth};
  Bounds& bounds = usual.bounds.at(Linear::kOutput);
  bounds = bounds.loosened(std::max(usual.inputs.ranges.at(Linear::kInput).high, 1.0F));

  TestCase odd = usual;
  odd.label = "with a NaN among the inputs";
  const int64_t last_of_middle_image = (shape.n / 2 + 1) * shape.pixels * shape.channels - 1;
  odd.inputs.patches.push_back(
      non_finite_patch(Linear::kInput, first.input_type, last_of_middle_image, NonFinite::kNan));
  return {std::move(usual), {}, std::move(odd)};
}

}  // namespace hone
