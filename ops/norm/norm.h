// Layer, RMS and group norm, and softmax: each scales a group of values by the group's own
// statistics. docs/workloads.md gives their fields and arithmetic.
#pragma once

#include "ops/linear/epilogue.h"
#include "workload/operators.h"

namespace hone {

enum class NormKind { kLayer, kRms, kGroup, kSoftmax };
/// Whether a second tensor is added to the input first, and whether that sum is stored too.
enum class NormResidual { kNone, kAdded, kKept };

/// The tensors are [samples][pixels][channels]. A group is some channels of all of a sample's
/// pixels. Only a group norm has more than one pixel or group.
struct NormFields {
  static constexpr float kUsualEpsilon = 1e-5F;

  NormKind kind = NormKind::kLayer;
  int64_t samples = 1, pixels = 1, channels = 1, groups = 1;
  float epsilon = kUsualEpsilon;
  NormResidual residual = NormResidual::kNone;
  ElementType input_type = ElementType::kF32, output_type = ElementType::kF32;
  EpilogueSteps epilogue;

  int64_t group_channels() const { return channels / groups; }
  int64_t group_size() const { return pixels * group_channels(); }
  int64_t elements() const { return samples * pixels * channels; }
  bool has_step(StepKind step) const;
  bool operator==(const NormFields&) const = default;
};

class Norm final : public Operator, public NormFields {
 public:
  static constexpr Buffer kInput{0}, kOutput{2}, kBias{3}, kScale{4}, kResidual{5}, kSum{15};
  static OperatorType type(NormKind kind);

  /// Throws kBadInput if it is impossible or past a limit.
  explicit Norm(NormFields given);

  const NormFields& fields() const { return *this; }

  std::string_view name() const override;
  void write(FieldWriter& writer) const override;
  std::string summary() const override;
  Signature signature() const override;
  /// That of the input. Statistics and steps are always in fp32.
  Precision arithmetic() const override;
  Workload in_precision(Precision value) const override;
  /// A multiply-add for each element's statistics, and one to scale it.
  int64_t flops() const override { return 4 * elements(); }
  std::vector<FreeSize> free_sizes() const override {
    return {{kind == NormKind::kGroup ? "n" : "rows", samples}};
  }
  Workload resized(std::span<const int64_t> values) const override;
  TestCases test_cases() const override;
  Reference reference() const override;
  Features features() const override;
  double distance(const Operator& other) const override;

 private:
  static const ReferenceCode& reference_code();
};

}  // namespace hone
