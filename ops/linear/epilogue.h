// The steps that follow a sum, for each element.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace hone {

enum class StepKind {
  kBias,      ///< v + bias[channel]
  kScale,     ///< v * scale[channel]
  kResidual,  ///< v + residual[position]
  kRelu,
  kLeakyRelu,  ///< Slope `a`.
  kClip,       ///< To [a, b]; either may be infinite.
  kTanh,
  kSigmoid,
  kSilu,
  kHardSwish,
  kGelu,
  kGeluTanh,
  kMish,
  kGate,  ///< v * the sum, with its bias, that lies half of the channels further on.
};

struct EpilogueStep {
  StepKind kind = StepKind::kBias;
  float a = 0;
  float b = 0;
  bool is_activation() const { return kind >= StepKind::kRelu && kind < StepKind::kGate; }
  bool operator==(const EpilogueStep&) const = default;
};

using EpilogueSteps = std::vector<EpilogueStep>;
inline constexpr size_t kMaxEpilogueSteps = 8;

/// Clears the parameters that a step does not use. Throws kBadInput for an impossible epilogue.
void make_canonical(EpilogueSteps& epilogue);

/// How much it can magnify an error, beyond the little that every bound allows for.
double greatest_gain(const EpilogueSteps& epilogue);

/// Such as "bias+leaky_relu:0.1", or "none".
EpilogueSteps parse_epilogue(std::string_view text);
std::string to_text(const EpilogueSteps& epilogue);
std::string_view to_text(StepKind kind);

}  // namespace hone
