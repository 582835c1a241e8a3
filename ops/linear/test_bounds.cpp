#include <algorithm>
#include <cmath>

#include "ops/linear/testing.h"

namespace hone {
namespace {

/// The error of a sum and its epilogue, relative to the usual size of a sum.
double arithmetic_noise(const Linear& workload) {
  const auto terms = static_cast<double>(workload.reduction_length());
  // Tensor cores add with truncation, so their error grows with the length, not with its root.
  const double truncated_additions = 8e-9 * terms;
  switch (workload.precision) {
    case Precision::kFp32:
      return 1e-5 + 6e-8 * std::sqrt(terms);
    case Precision::kTf32:
      return 2e-3 + truncated_additions;
    case Precision::kFp16:
      return 1.5e-3 + truncated_additions;
    case Precision::kBf16:
      return 8e-3 + truncated_additions;
    default:
      return workload.output_type == ElementType::kF32 ? 1e-5 : 1e-3;
  }
}

/// Smooth activations may use tanh.approx wherever the arithmetic is short of fp32.
double approximation_error(const Linear& workload) {
  const bool smooth = std::ranges::any_of(
      workload.epilogue, [](const EpilogueStep& step) { return step.kind >= StepKind::kTanh; });
  return smooth && arithmetic_noise(workload) >= 1e-3 ? 1.5e-3 : 0;
}

}  // namespace

Bounds bounds_for(const Linear& workload, const LinearInputs& inputs, bool exact) {
  if (workload.output_type == ElementType::kI32) return {};
  if (element_bytes(workload.output_type) == 1) {
    // Exact inputs make many ties, which may round either way.
    return {.absolute = 1, .noise = 1, .least_size = 1, .counts_steps = !exact};
  }
  // A gate multiplies each sum's error by the other sum, which is seldom past four times its size.
  const bool is_gated = workload.has_step(StepKind::kGate);
  const double gain = greatest_gain(workload.epilogue) * (is_gated ? 4 * inputs.sum_size : 1);
  Bounds bounds =
      Bounds::of_floats(workload.output_type, arithmetic_noise(workload), inputs.sum_size * gain);
  if (exact && !is_gated) {
    const double approximation = approximation_error(workload);
    bounds.absolute = std::min(bounds.absolute, 0.3 * inputs.term_size * gain + approximation);
    bounds.relative = 1e-5 + 2 * bounds.rounding + approximation;
  }
  return bounds;
}

}  // namespace hone
