// What the operators share that run two convolutions in one kernel.
#pragma once

#include "ops/conv2d/conv2d.h"

namespace hone {

class FieldReader;
struct TestCase;

/// The second layer's constants are in Linear's buffers, as the input and the output are.
class TwoLayers : public Operator {
 public:
  static constexpr Buffer kFirstWeights{16}, kFirstBias{17}, kFirstScale{18};
  /// Where the first layer has what Linear would have in `buffer`: its weights, bias or scale.
  static Buffer of_first(Buffer buffer);
  /// Ahead of the names that those have in Linear.
  static constexpr std::string_view kFirstPrefix = "first_";

  Precision arithmetic() const final { return second.precision; }
  int64_t flops() const override { return first.flops() + second.flops(); }
  Features features() const final { return second.features(); }
  double distance(const Operator& other) const final;

  Conv2d first, second;

 protected:
  /// Throws kBadInput unless both are plain layers of floats in one precision, with channels last.
  TwoLayers(Conv2d given_first, Conv2d given_second);

  /// A plain 1x1 layer from `c` channels to `k`, over the pixels that `former` gives.
  static ConvShape pointwise_over(const ConvShape& former, int64_t c, int64_t k);
  /// Takes the last of a workload's fields, and finishes the reader.
  static std::pair<LinearFields, LinearFields> read_layers(FieldReader& reader);
  void write_layers(FieldWriter& writer) const;
  /// These two, the residual if there is one, and both layers' constants.
  Signature signature_with(Parameter input, Parameter output) const;
  /// The usual case of each layer, as one.
  TestCase joint_case(std::string label) const;
};

}  // namespace hone
