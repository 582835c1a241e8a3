// The steps of an epilogue in float64, for the references that have one. Each carries this text, so
// it has a guard that works in a single source.
#ifndef HONE_ACTIVATIONS_H
#define HONE_ACTIVATIONS_H

#ifndef __CUDACC_RTC__
#include "workload/portable/values.h"
#endif

namespace hone::portable {

enum class Step {
  kBias,
  kScale,
  kResidual,
  kRelu,
  kLeakyRelu,
  kClip,
  kTanh,
  kSigmoid,
  kSilu,
  kHardSwish,
  kGelu,
  kGeluTanh,
  kMish,
  kGate,
};

struct StepWithValues {
  Step kind;
  float a, b;
};

/// NaN passes, as it would not through fmin and fmax.
HONE_PORTABLE double clamped(double value, double low, double high) {
  if (value < low) return low;
  return value > high ? high : value;
}

HONE_PORTABLE double activate(Step kind, double v, double a, double b) {
  switch (kind) {
    case Step::kRelu:
      return v < 0 ? 0 : v;
    case Step::kLeakyRelu:
      return v < 0 ? a * v : v;
    case Step::kClip:
      return clamped(v, a, b);
    case Step::kTanh:
      return tanh(v);
    case Step::kSigmoid:
      return 1 / (1 + exp(-v));
    case Step::kSilu:
      return v / (1 + exp(-v));
    case Step::kHardSwish:
      return v * clamped(v + 3, 0, 6) / 6;
    case Step::kGelu:
      return v / 2 * (1 + erf(v * 0.7071067811865476));
    case Step::kGeluTanh:
      return v / 2 * (1 + tanh(0.7978845608028654 * (v + 0.044715 * v * v * v)));
    default:
      return v * tanh(log1p(exp(v)));
  }
}

}  // namespace hone::portable

#endif
