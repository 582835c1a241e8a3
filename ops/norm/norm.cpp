#include "ops/norm/norm.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "workload/fields.h"

namespace hone {
namespace {

constexpr auto kNormResidualNames = std::to_array<std::string_view>({"none", "added", "kept"});

std::string_view name_of(NormKind kind) {
  return std::array{"layer_norm", "rms_norm", "group_norm", "softmax"}.at(
      static_cast<size_t>(kind));
}

Workload read_norm(NormKind kind, FieldReader& reader) {
  NormFields fields{.kind = kind};
  if (kind == NormKind::kGroup) {
    reader.read("n", fields.samples);
    reader.require("pixels", fields.pixels);
    reader.require("c", fields.channels);
    reader.require("groups", fields.groups);
  } else {
    reader.require("rows", fields.samples);
    reader.require("columns", fields.channels);
  }
  if (const auto text = kind == NormKind::kSoftmax ? std::nullopt : reader.take("epsilon")) {
    const auto number = parse_real(*text);
    if (!number) bad_input("the epsilon \"{}\" is not a number", clean_text(*text, 60));
    fields.epsilon = static_cast<float>(*number);
  }
  reader.read("residual", kNormResidualNames, fields.residual);
  fields.input_type = fields.output_type =
      default_element_type(parse_precision(reader.take("precision").value_or("fp32")));
  if (const auto text = reader.take("output_type")) {
    fields.output_type = parse_element_type(*text, "output_type");
  }
  fields.epilogue = parse_epilogue(reader.take("epilogue").value_or("none"));
  reader.finish();
  return Norm(fields);
}

}  // namespace

bool NormFields::has_step(StepKind step) const {
  return std::ranges::count(epilogue, step, &EpilogueStep::kind) > 0;
}

OperatorType Norm::type(NormKind kind) {
  return {std::string(name_of(kind)),
          [kind](FieldReader& reader) { return read_norm(kind, reader); }, &reference_code()};
}

std::string_view Norm::name() const { return name_of(kind); }

Norm::Norm(NormFields given) : NormFields(std::move(given)) {
  const bool has_groups = kind == NormKind::kGroup;
  if (!has_groups) pixels = groups = 1;
  check_extent(has_groups ? "n" : "rows", samples);
  check_extent("pixels", pixels);
  check_extent(has_groups ? "c" : "columns", channels);
  check_extent("groups", groups);
  if (channels % groups != 0) bad_input("groups={} does not divide c={}", groups, channels);
  check_product("the input's elements are", {samples, pixels, channels}, kMaxElements);
  epsilon = kind == NormKind::kSoftmax ? kUsualEpsilon : epsilon + 0.0F;
  if (!(epsilon >= 0) || std::isinf(epsilon)) {
    bad_input("the epsilon is {}; it must be finite, and 0 or more", epsilon);
  }
  for (const ElementType each : {input_type, output_type}) {
    if (element_bytes(each) == 1 || each == ElementType::kI32) {
      bad_input("{} takes f32, f16 and bf16, not {}", name_of(kind), to_text(each));
    }
  }
  make_canonical(epilogue);
  if (has_step(StepKind::kResidual) || has_step(StepKind::kGate)) {
    bad_input("a norm's epilogue has no residual or gate; residual=added adds one before the norm");
  }
}

void Norm::write(FieldWriter& writer) const {
  if (kind == NormKind::kGroup) {
    writer.put_familiar("n", samples, int64_t{1});
    writer.put("pixels", pixels);
    writer.put("c", channels);
    writer.put("groups", groups);
  } else {
    writer.put("rows", samples);
    writer.put("columns", channels);
  }
  if (epsilon != kUsualEpsilon) writer.put("epsilon", fmt::format("{}", epsilon));
  if (residual != NormResidual::kNone) {
    writer.put("residual", kNormResidualNames.at(static_cast<size_t>(residual)));
  }
  writer.put_familiar("precision", to_text(arithmetic()), to_text(Precision::kFp32));
  if (output_type != input_type) writer.put("output_type", to_text(output_type));
  if (!epilogue.empty()) writer.put("epilogue", to_text(epilogue));
}

std::string Norm::summary() const {
  const std::string sizes = kind == NormKind::kGroup
                                ? fmt::format("{}x{}x{} in {}", samples, pixels, channels, groups)
                                : fmt::format("{}x{}", samples, channels);
  return fmt::format("{} {} {}", name(), sizes, to_text(arithmetic()));
}

Signature Norm::signature() const {
  constexpr ParameterRole kConstant = ParameterRole::kConstant;
  Signature result;
  const auto add = [&](Buffer buffer, const char* its_name, ParameterRole role, ElementType held) {
    Parameter parameter{buffer, its_name, role, held, {samples, channels}};
    parameter.axis_names = {"row", "column"};
    if (kind == NormKind::kGroup) {
      parameter = {buffer, its_name, role, held, {samples, pixels, channels}};
      parameter.axis_names = {"n", "pixel", "c"};
    }
    result.parameters.push_back(std::move(parameter));
  };
  add(kInput, "input", ParameterRole::kInput, input_type);
  add(kOutput, "output", ParameterRole::kOutput, output_type);
  if (has_step(StepKind::kBias)) {
    result.parameters.push_back({kBias, "bias", kConstant, ElementType::kF32, {channels}});
  }
  if (has_step(StepKind::kScale)) {
    result.parameters.push_back({kScale, "scale", kConstant, ElementType::kF32, {channels}});
  }
  if (residual != NormResidual::kNone)
    add(kResidual, "residual", ParameterRole::kInput, input_type);
  if (residual == NormResidual::kKept) add(kSum, "sum", ParameterRole::kOutput, input_type);
  return result;
}

Precision Norm::arithmetic() const {
  if (input_type == ElementType::kF32) return Precision::kFp32;
  return input_type == ElementType::kF16 ? Precision::kFp16 : Precision::kBf16;
}

Workload Norm::in_precision(Precision value) const {
  NormFields changed = fields();
  changed.input_type = changed.output_type = default_element_type(value);
  return Norm(changed);
}

Workload Norm::resized(std::span<const int64_t> values) const {
  NormFields changed = fields();
  changed.samples = values[0];
  return Norm(changed);
}

Operator::Features Norm::features() const {
  return {samples * pixels, channels, group_size(), group_channels(), 1, 1, groups, 0};
}

double Norm::distance(const Operator& other) const {
  const auto* that = dynamic_cast<const Norm*>(&other);
  if (that == nullptr || (kind == NormKind::kGroup) != (that->kind == NormKind::kGroup)) {
    return std::numeric_limits<double>::infinity();
  }
  const double sum = octaves_apart(samples * pixels, that->samples * that->pixels) +
                     octaves_apart(channels, that->channels) +
                     octaves_apart(element_bytes(input_type), element_bytes(that->input_type));
  return sum == 0 && fields() != that->fields() ? 0.1 : sum;
}

}  // namespace hone
