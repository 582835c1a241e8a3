#include "ops/fused/two_layers.h"

#include <algorithm>
#include <limits>

#include "ops/linear/testing.h"
#include "workload/fields.h"

namespace hone {

Buffer TwoLayers::of_first(Buffer buffer) {
  if (buffer == Linear::kWeights) return kFirstWeights;
  return buffer == Linear::kBias ? kFirstBias : kFirstScale;
}

TwoLayers::TwoLayers(Conv2d given_first, Conv2d given_second)
    : first(std::move(given_first)), second(std::move(given_second)) {
  if (second.precision == Precision::kInt8) bad_input("two layers are fused only in floats");
  if (first.has_step(StepKind::kResidual)) bad_input("the first of two layers takes no residual");
  for (const Conv2d* layer : {&first, &second}) {
    LinearFields plain;
    plain.set_precision(second.precision);
    plain.epilogue = layer->epilogue;
    const ConvShape& shape = layer->shape;
    if (layer->fields() != plain || shape.transposed || shape.input_layout != Layout::kNhwc ||
        shape.output_layout != Layout::kNhwc) {
      bad_input("two layers are fused only in one precision, with no pitch and channels last");
    }
  }
}

ConvShape TwoLayers::pointwise_over(const ConvShape& former, int64_t c, int64_t k) {
  return {.n = former.n, .h = former.output_height(), .w = former.output_width(), .c = c, .k = k};
}

std::pair<LinearFields, LinearFields> TwoLayers::read_layers(FieldReader& reader) {
  LinearFields former;
  former.set_precision(parse_precision(reader.take("precision").value_or("fp32")));
  LinearFields latter = former;
  former.epilogue = parse_epilogue(reader.take("first_epilogue").value_or("none"));
  latter.epilogue = parse_epilogue(reader.take("epilogue").value_or("none"));
  reader.finish();
  return {former, latter};
}

void TwoLayers::write_layers(FieldWriter& writer) const {
  writer.put_familiar("precision", to_text(second.precision), to_text(Precision::kFp32));
  if (!first.epilogue.empty()) writer.put("first_epilogue", to_text(first.epilogue));
  if (!second.epilogue.empty()) writer.put("epilogue", to_text(second.epilogue));
}

Signature TwoLayers::signature_with(Parameter input, Parameter output) const {
  Signature result{{std::move(input), std::move(output)}};
  for (Parameter& each : second.signature().parameters) {
    if (each.buffer == Linear::kInput || each.buffer == Linear::kOutput) continue;
    each.may_alias.reset();
    result.parameters.push_back(std::move(each));
  }
  for (Parameter& each : first.signature().parameters) {
    if (each.role != ParameterRole::kConstant) continue;
    each.buffer = of_first(each.buffer);
    each.name.insert(0, kFirstPrefix);
    result.parameters.push_back(std::move(each));
  }
  return result;
}

TestCase TwoLayers::joint_case(std::string label) const {
  const LinearInputs former = choose_inputs(first, false);
  LinearInputs inputs = choose_inputs(second, false);
  // The second's sums are as much larger than it expects as the first's results are.
  inputs.sum_size = std::max(inputs.sum_size, former.sum_size * greatest_gain(first.epilogue));
  inputs.ranges[Linear::kInput] = former.ranges.at(Linear::kInput);
  for (const Buffer buffer : {Linear::kWeights, Linear::kBias, Linear::kScale}) {
    inputs.ranges[of_first(buffer)] = former.ranges.at(buffer);
  }
  return {std::move(label), inputs, {{Linear::kOutput, bounds_for(second, inputs, false)}}};
}

double TwoLayers::distance(const Operator& other) const {
  if (other.name() != name()) return std::numeric_limits<double>::infinity();
  const auto& that = dynamic_cast<const TwoLayers&>(other);
  const auto bytes = [](const Operator& op) { return op.signature().bytes(Linear::kInput); };
  return first.distance(that.first) + second.distance(that.second) +
         octaves_apart(bytes(*this), bytes(that));
}

}  // namespace hone
