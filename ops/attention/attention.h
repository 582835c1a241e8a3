// Scaled dot-product attention. docs/workloads.md gives its fields and arithmetic.
#pragma once

#include "ops/attention/attention_fields.h"
#include "workload/operators.h"

namespace hone {

class Attention final : public Operator, public AttentionFields {
 public:
  static constexpr Buffer kQuery{11}, kKey{12}, kValue{13}, kMask{14}, kOutput{2};
  static OperatorType type();

  /// Fills in what `given` leaves to its default. Throws kBadInput if it is impossible or past a
  /// limit.
  explicit Attention(const AttentionFields& given);

  const AttentionFields& fields() const { return *this; }
  /// The heads that share one head of keys and values.
  int64_t group() const { return heads / kv_heads; }
  /// Of one head: the pairs of a query and a key that it sees.
  int64_t visible_pairs() const;

  std::string_view name() const override { return "attention"; }
  void write(FieldWriter& writer) const override { write_attention_fields(*this, writer); }
  std::string summary() const override;
  /// A parameter's first three axes come in the order of their strides.
  Signature signature() const override;
  Precision arithmetic() const override { return precision; }
  Workload in_precision(Precision value) const override;
  int64_t flops() const override;
  TestCases test_cases() const override;
  Reference reference() const override;
  Features features() const override;
  std::vector<FreeSize> free_sizes() const override {
    return {{"batch", batch}, {"q", queries}, {"k", keys}};
  }
  /// A stride that leaves no gap after the axis inside it stays so. The others keep their values.
  Workload resized(std::span<const int64_t> values) const override;
  double distance(const Operator& other) const override;

 private:
  static const ReferenceCode& reference_code();
};

}  // namespace hone
