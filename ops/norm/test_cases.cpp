// docs/measuring.md gives the reasons for these inputs and bounds.
#include "workload/test_cases.h"

#include <algorithm>
#include <cmath>

#include "ops/norm/norm.h"

namespace hone {
namespace {

/// In a group below this size, values may by chance be so close that rounding tells.
constexpr int64_t kFewValues = 16;

Bounds norm_bounds(const Norm& op, double largest_input) {
  const auto size = static_cast<double>(op.group_size());
  const bool is_softmax = op.kind == NormKind::kSoftmax;
  double noise = (op.output_type == ElementType::kF32 ? 1e-5 : 1e-3) + 1e-6 * largest_input +
                 6e-8 * std::sqrt(size);
  if (!is_softmax && op.group_size() < kFewValues) {
    noise += 2e-7 / std::sqrt(std::max(op.epsilon, 1e-10F));
  }
  double usual = 1;
  if (is_softmax && op.epilogue.empty()) {
    const double finest = op.output_type == ElementType::kF16 ? 0x1p-24 : 0;
    usual = std::max(1 / size, finest / noise);
  }
  return Bounds::of_floats(op.output_type, noise, usual * greatest_gain(op.epilogue));
}

TestCase norm_case(const Norm& op, std::string label, float centre, float reach) {
  TestCase test{std::move(label),
                {{{Norm::kInput, {centre - reach, centre + reach}},
                  {Norm::kResidual, {-reach / 2, reach / 2}},
                  {Norm::kScale, {0.5, 1.5}},
                  {Norm::kBias, {-0.5, 0.5}}}},
                {{Norm::kOutput, norm_bounds(op, centre + reach)}}};
  if (op.residual == NormResidual::kKept) {
    test.bounds[Norm::kSum] = Bounds::of_floats(op.input_type, 1e-7, 1);
  }
  return test;
}

/// Uniform values give every group much the same statistics. These few outweigh their groups, so
/// that a kernel which leaves one out, or takes another group's statistics, is far off.
void add_outliers(const Norm& op, TestCase& test) {
  constexpr int64_t kOutliers = 16;
  const auto size = static_cast<double>(op.group_size());
  const double value =
      op.kind == NormKind::kSoftmax ? 1 + std::log(size) : std::min(1 + std::sqrt(size), 1000.0);
  const unsigned bits =
      portable::encode(static_cast<portable::Type>(op.input_type), static_cast<float>(value));
  const int bytes = element_bytes(op.input_type);
  for (int64_t i = 0; i < kOutliers; ++i) {
    const auto drawn = static_cast<int64_t>(portable::scramble(i) % op.elements());
    const int64_t offset = i == 0 ? 0 : i == 1 ? op.elements() - 1 : drawn;
    test.inputs.patches.push_back(
        {Norm::kInput, offset * bytes, std::string(reinterpret_cast<const char*>(&bits), bytes)});
  }
}

/// Each spoils its group, so they leave at least one of those clean.
TestCase non_finite_norm(const Norm& op) {
  TestCase test = norm_case(op, "with NaN and infinities among the inputs", 0, 1);
  const int64_t all = op.samples * op.groups, width = op.group_channels();
  int64_t group = all - 1;
  for (const auto value : {NonFinite::kNan, NonFinite::kInfinity, NonFinite::kMinusInfinity}) {
    const int64_t last_pixel = (group / op.groups + 1) * op.pixels - 1;
    const int64_t offset = last_pixel * op.channels + (group % op.groups + 1) * width - 1;
    test.inputs.patches.push_back(non_finite_patch(Norm::kInput, op.input_type, offset, value));
    if (--group < 1) break;
  }
  return test;
}

}  // namespace

TestCases Norm::test_cases() const {
  TestCases cases{norm_case(*this, "on random inputs", 0, 1), {}, non_finite_norm(*this)};
  add_outliers(*this, cases.usual);
  if (kind == NormKind::kSoftmax) {
    cases.strict.push_back(norm_case(*this, "on peaked scores", 0, 40));
  } else if (epsilon > 1e-7F) {
    cases.strict.push_back(
        norm_case(*this, "on values as small as epsilon's root", 0, std::sqrt(epsilon)));
  }
  if (group_size() >= kFewValues) {
    const bool is_coarse = input_type == ElementType::kBf16;
    cases.strict.push_back(norm_case(*this, "on values far from zero", 256, is_coarse ? 8 : 1));
  }
  return cases;
}

}  // namespace hone
