// What convolutions and dense layers share: each output is a sum of inputs times weights, which
// then goes through an epilogue.
#pragma once

#include "ops/linear/linear_fields.h"
#include "workload/operators.h"

namespace hone {
namespace portable {
struct LinearJob;
}

class Linear : public Operator, public LinearFields {
 public:
  static constexpr Buffer kInput{0}, kWeights{1}, kOutput{2};
  static constexpr Buffer kBias{3}, kScale{4};  ///< f32, one for each output channel.
  static constexpr Buffer kResidual{5};         ///< As the output, with no pitch.
  /// int8: f32 for each output channel, the input's scale times the weights'.
  static constexpr Buffer kSumScale{6};
  static constexpr Buffer kWeightsZero{7};   ///< int8: i32 for each output channel.
  static constexpr Buffer kQuantisation{8};  ///< int8: one Quantisation.

  const LinearFields& fields() const { return *this; }
  /// The same shape with other fields. Throws kBadInput if they do not suit it.
  virtual Workload with(const LinearFields& other) const = 0;

  /// For a dense layer, the length of a stored row.
  virtual int64_t input_channels() const = 0;
  /// Those that are summed. A gate makes one of each two.
  virtual int64_t output_channels() const = 0;
  /// Output positions: the output has this many times output_channels() elements.
  virtual int64_t output_rows() const = 0;
  /// Products in one output's sum, at most.
  virtual int64_t reduction_length() const = 0;
  /// The most of those that are not padding.
  virtual int64_t usual_terms() const { return reduction_length(); }

  Signature signature() const final;
  Precision arithmetic() const final { return precision; }
  Workload in_precision(Precision value) const final;
  int64_t flops() const override {
    return 2 * output_rows() * output_channels() * reduction_length();
  }
  TestCases test_cases() const final;
  Reference reference() const final;
  /// What a reference is told of it.
  portable::LinearJob job() const;
  double distance(const Operator& other) const final;

 protected:
  static constexpr int64_t kMaxMultiplyAdds = int64_t{1} << 56;
  static const ReferenceCode& reference_code();

  explicit Linear(LinearFields given) : LinearFields(std::move(given)) {}

  /// The shape, strides and axes of kInput, kWeights or kOutput, with this pitch.
  virtual Parameter lay_out(Buffer buffer, int64_t pitch) const = 0;
  /// A job with only its extents and steps set.
  virtual portable::LinearJob geometry() const = 0;
  /// Whether a weight that is not finite has one right answer.
  virtual bool defines_non_finite_weights() const = 0;
  /// What its own shape adds to the distance from the other.
  virtual double shape_distance(const Linear& other) const = 0;
};

}  // namespace hone
