#include "ops/linear/linear_fields.h"

#include <algorithm>
#include <array>

#include "workload/fields.h"

namespace hone {
namespace {

constexpr auto kZeroPointNames = std::to_array<std::string_view>({"input", "weights", "output"});
constexpr auto kConstancyNames = std::to_array<std::string_view>({"variable", "constant"});
constexpr std::array kTypeFields{std::pair{"input_type", &LinearFields::input_type},
                                 std::pair{"weights_type", &LinearFields::weights_type},
                                 std::pair{"output_type", &LinearFields::output_type}};

ZeroPoints parse_zero_points(std::string_view text) {
  std::array<bool, 3> present{};
  if (text != "none") {
    for (const std::string_view name : split(text, "+")) {
      present[enum_from_name<size_t>(kZeroPointNames, "zero point", name)] = true;
    }
  }
  return {present[0], present[1], present[2]};
}

std::string zero_points_text(const ZeroPoints& zeros) {
  const std::array present{zeros.input, zeros.weights, zeros.output};
  std::string text;
  for (size_t i = 0; i < present.size(); ++i) {
    if (present[i]) text.append(text.empty() ? "" : "+").append(kZeroPointNames[i]);
  }
  return text;
}

void check_types(const LinearFields& linear) {
  if (linear.precision != Precision::kInt8) {
    const ElementType type = default_element_type(linear.precision);
    if (linear.input_type != type || linear.weights_type != type ||
        (linear.output_type != type && linear.output_type != ElementType::kF32)) {
      bad_input("precision={} takes {} operands, and its output is that type or f32",
                to_text(linear.precision), to_text(type));
    }
    if (linear.zero_points != ZeroPoints{}) bad_input("zero_points needs precision=int8");
    return;
  }
  if (element_bytes(linear.input_type) != 1 || element_bytes(linear.weights_type) != 1) {
    bad_input("precision=int8 takes i8 or u8 for input_type and weights_type");
  }
  if (linear.output_type > ElementType::kI32)
    bad_input("no layer has output_type={}", to_text(linear.output_type));
  if (linear.output_type == ElementType::kI32 && !linear.epilogue.empty()) {
    bad_input("output_type=i32 is the plain sum, and takes no epilogue");
  }
  if (linear.zero_points.output && element_bytes(linear.output_type) != 1) {
    bad_input("an output zero point needs output_type i8 or u8");
  }
}

int64_t canonical_pitch(std::string_view name, int64_t pitch, int64_t channels) {
  if (pitch != 0) check_extent(name, pitch, channels);
  return pitch == channels ? 0 : pitch;
}

}  // namespace

void LinearFields::set_precision(Precision value) {
  precision = value;
  input_type = weights_type = output_type = default_element_type(value);
  zero_points = {};
}

bool LinearFields::has_step(StepKind kind) const {
  return std::ranges::count(epilogue, kind, &EpilogueStep::kind) > 0;
}

bool LinearFields::adds_bias_at_most() const {
  return epilogue.empty() || epilogue == EpilogueSteps{{StepKind::kBias}};
}

void make_canonical(LinearFields& linear, int64_t input_channels, int64_t output_channels) {
  linear.input_pitch = canonical_pitch("input_pitch", linear.input_pitch, input_channels);
  linear.output_pitch = canonical_pitch("output_pitch", linear.output_pitch, output_channels);
  check_types(linear);
  make_canonical(linear.epilogue);
}

LinearFields read_linear_fields(FieldReader& fields) {
  LinearFields linear;
  fields.read("weights", kConstancyNames, linear.constant_weights);
  fields.read("input_pitch", linear.input_pitch);
  fields.read("output_pitch", linear.output_pitch);
  if (const auto text = fields.take("precision")) linear.set_precision(parse_precision(*text));
  for (const auto& [name, type] : kTypeFields) {
    if (const auto text = fields.take(name)) linear.*type = parse_element_type(*text, name);
  }
  linear.zero_points = parse_zero_points(fields.take("zero_points").value_or("none"));
  linear.epilogue = parse_epilogue(fields.take("epilogue").value_or("none"));
  fields.finish();
  return linear;
}

void write_linear_fields(const LinearFields& linear, FieldWriter& fields) {
  if (!linear.constant_weights) fields.put("weights", "variable");
  if (linear.input_pitch != 0) fields.put("input_pitch", linear.input_pitch);
  if (linear.output_pitch != 0) fields.put("output_pitch", linear.output_pitch);
  fields.put_familiar("precision", to_text(linear.precision), to_text(Precision::kFp32));
  for (const auto& [name, type] : kTypeFields) {
    if (linear.*type != default_element_type(linear.precision)) {
      fields.put(name, to_text(linear.*type));
    }
  }
  if (linear.zero_points != ZeroPoints{}) {
    fields.put("zero_points", zero_points_text(linear.zero_points));
  }
  if (!linear.epilogue.empty()) fields.put("epilogue", to_text(linear.epilogue));
}

}  // namespace hone
