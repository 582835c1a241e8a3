#include "ops/linear/epilogue.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "common/enum_names.h"

namespace hone {
namespace {

constexpr auto kStepNames = std::to_array<std::string_view>(
    {"bias", "scale", "residual", "relu", "leaky_relu", "clip", "tanh", "sigmoid", "silu",
     "hard_swish", "gelu", "gelu_tanh", "mish", "gate"});

EpilogueStep parse_step(std::string_view text) {
  const auto pieces = split(text, ":");
  EpilogueStep step{enum_from_name<StepKind>(kStepNames, "epilogue step", pieces[0])};
  const size_t count = step.kind == StepKind::kClip ? 2 : step.kind == StepKind::kLeakyRelu ? 1 : 0;
  if (pieces.size() != count + 1) {
    bad_input("{} takes {} parameters, as in bias+leaky_relu:0.1+clip:0:6", pieces[0], count);
  }
  for (size_t i = 1; i <= count; ++i) {
    const auto number = parse_real(pieces[i]);
    if (!number) bad_input("\"{}\" in {} is not a number", clean_text(pieces[i], 60), pieces[0]);
    (i == 1 ? step.a : step.b) = static_cast<float>(*number);
  }
  return step;
}

}  // namespace

void make_canonical(EpilogueSteps& epilogue) {
  if (epilogue.size() > kMaxEpilogueSteps) {
    bad_input("the epilogue has {} steps; the limit is {}", epilogue.size(), kMaxEpilogueSteps);
  }
  for (const StepKind kind : {StepKind::kBias, StepKind::kScale, StepKind::kResidual}) {
    if (std::ranges::count(epilogue, kind, &EpilogueStep::kind) > 1) {
      bad_input("the epilogue may have {} only once", to_text(kind));
    }
  }
  for (EpilogueStep& step : epilogue) {
    // Adding zero turns -0 into 0.
    step.a = step.kind == StepKind::kLeakyRelu || step.kind == StepKind::kClip ? step.a + 0.0F : 0;
    step.b = step.kind == StepKind::kClip ? step.b + 0.0F : 0;
    if (step.kind == StepKind::kLeakyRelu && !std::isfinite(step.a)) {
      bad_input("leaky_relu needs a finite slope");
    }
    if (step.kind == StepKind::kClip && !(step.a < step.b)) {
      bad_input("clip needs a lower bound below its upper bound, not {} and {}", step.a, step.b);
    }
  }
}

double greatest_gain(const EpilogueSteps& epilogue) {
  double gain = 1;
  for (const EpilogueStep& step : epilogue) {
    if (step.kind == StepKind::kLeakyRelu) gain *= std::max(1.0F, std::abs(step.a));
  }
  return gain;
}

EpilogueSteps parse_epilogue(std::string_view text) {
  EpilogueSteps steps;
  if (text == "none") return steps;
  size_t start = 0;
  for (size_t i = 0; i <= text.size(); ++i) {
    // A plus before a digit belongs to a number, as in 1e+10.
    const bool in_number = i + 1 < text.size() && text[i + 1] >= '0' && text[i + 1] <= '9';
    if (i == text.size() || (text[i] == '+' && !in_number)) {
      steps.push_back(parse_step(text.substr(start, i - start)));
      start = i + 1;
    }
  }
  return steps;
}

std::string to_text(const EpilogueSteps& epilogue) {
  std::string text;
  for (const EpilogueStep& step : epilogue) {
    text.append(text.empty() ? "" : "+").append(to_text(step.kind));
    if (step.kind == StepKind::kLeakyRelu) text += fmt::format(":{}", step.a);
    if (step.kind == StepKind::kClip) text += fmt::format(":{}:{}", step.a, step.b);
  }
  return text.empty() ? "none" : text;
}

std::string_view to_text(StepKind kind) { return kStepNames.at(static_cast<size_t>(kind)); }

}  // namespace hone
