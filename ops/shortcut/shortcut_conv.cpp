#include "ops/shortcut/shortcut_conv.h"

#include "workload/fields.h"
#include "workload/test_cases.h"

namespace hone {

OperatorType ShortcutConv::type() {
  const auto read = [](FieldReader& reader) -> Workload {
    ConvShape shape;
    int64_t channels = 1;
    reader.read("n", shape.n);
    reader.require("h", shape.h);
    reader.require("w", shape.w);
    reader.require("first_c", shape.c);
    reader.read("stride", shape.stride);
    reader.require("c", channels);
    reader.require("k", shape.k);
    const auto [former, latter] = read_layers(reader);
    check_extent("first_c", shape.c, 1);
    Conv2d shortcut(shape, former);
    return ShortcutConv(std::move(shortcut),
                        Conv2d(pointwise_over(shape, channels, shape.k), latter));
  };
  return {"shortcut_conv2d", read, &reference_code()};
}

ShortcutConv::ShortcutConv(Conv2d shortcut, Conv2d last)
    : TwoLayers(std::move(shortcut), std::move(last)) {
  const ConvShape& shape = first.shape;
  const ConvShape plain{
      .n = shape.n, .h = shape.h, .w = shape.w, .c = shape.c, .k = shape.k, .stride = shape.stride};
  if (shape != plain || second.shape != pointwise_over(shape, second.shape.c, shape.k)) {
    bad_input("a shortcut joins two plain 1x1 convolutions, of which only the first has a stride");
  }
  if (!first.adds_bias_at_most()) {
    bad_input("a shortcut's first_epilogue is a bias or none");
  }
  for (size_t i = 0; i < second.epilogue.size(); ++i) {
    const EpilogueStep& step = second.epilogue[i];
    if (!step.is_activation() && (i > 0 || step.kind != StepKind::kBias)) {
      bad_input("the epilogue after a shortcut is a bias and then activations");
    }
  }
  if (joint_epilogue().size() > kMaxEpilogueSteps) {
    bad_input("an epilogue has at most {} steps, with the shortcut's bias", kMaxEpilogueSteps);
  }
}

EpilogueSteps ShortcutConv::joint_epilogue() const {
  EpilogueSteps steps = second.has_step(StepKind::kBias) ? EpilogueSteps() : first.epilogue;
  steps.insert(steps.end(), second.epilogue.begin(), second.epilogue.end());
  return steps;
}

void ShortcutConv::write(FieldWriter& writer) const {
  const ConvShape &shape = first.shape, usual;
  writer.put_familiar("n", shape.n, usual.n);
  writer.put("h", shape.h);
  writer.put("w", shape.w);
  writer.put("first_c", shape.c);
  writer.put_familiar("stride", shape.stride, usual.stride);
  writer.put("c", second.shape.c);
  writer.put("k", shape.k);
  write_layers(writer);
}

std::string ShortcutConv::summary() const {
  return fmt::format("{}, with a shortcut from {}", second.summary(), first.shape.c);
}

Signature ShortcutConv::signature() const {
  const Signature own = second.signature();
  Signature result = signature_with(*own.find(Linear::kInput), *own.find(Linear::kOutput));
  Parameter& input = result.parameters.emplace_back(*first.signature().find(Linear::kInput));
  input.buffer = kFirstInput;
  input.name.insert(0, kFirstPrefix);
  return result;
}

int64_t ShortcutConv::least_traffic_bytes() const {
  return first.least_traffic_bytes() + second.least_traffic_bytes() -
         second.signature().bytes(Linear::kOutput);
}

Workload ShortcutConv::resized(std::span<const int64_t> values) const {
  ConvShape shape = first.shape;
  shape.n = values[0];
  return ShortcutConv(Conv2d(shape, first.fields()),
                      Conv2d(pointwise_over(shape, second.shape.c, shape.k), second.fields()));
}

/// Those of one layer with the terms of both.
TestCases ShortcutConv::test_cases() const {
  LinearFields fields = second.fields();
  fields.epilogue = joint_epilogue();
  TestCases cases =
      Conv2d(pointwise_over(first.shape, first.shape.c + second.shape.c, first.shape.k), fields)
          .test_cases();
  const auto add_ranges = [](TestCase& test) {
    auto& ranges = test.inputs.ranges;
    ranges[kFirstInput] = ranges.at(Linear::kInput);
    for (const Buffer buffer : {Linear::kWeights, Linear::kBias})
      ranges[of_first(buffer)] = ranges.at(buffer);
  };
  add_ranges(cases.usual);
  for (TestCase& test : cases.strict) add_ranges(test);
  TestCase& odd = cases.non_finite.value();
  add_ranges(odd);
  odd.inputs.patches = second.test_cases().non_finite.value().inputs.patches;
  const TestCase of_shortcut = first.test_cases().non_finite.value();
  for (const Patch& patch : of_shortcut.inputs.patches) {
    odd.inputs.patches.emplace_back(patch).buffer = kFirstInput;
  }
  return cases;
}

}  // namespace hone
