// The fields that convolutions and dense layers have in common. docs/workloads.md gives each.
#pragma once

#include "ops/linear/epilogue.h"
#include "workload/types.h"

namespace hone {

class FieldReader;
class FieldWriter;

/// Which zero points of an int8 workload may be other than 0.
struct ZeroPoints {
  bool input = false, weights = false, output = false;
  bool operator==(const ZeroPoints&) const = default;
};

/// The run-time scalars of an int8 workload, as they lie in memory. A zero point that the workload
/// does not declare must be 0; the residual's is covered by the output's declaration.
struct Quantisation {
  int32_t input_zero = 0;
  int32_t output_zero = 0;
  int32_t residual_zero = 0;
  float output_scale = 1;
  float residual_scale = 1;
};

struct LinearFields {
  Precision precision = Precision::kFp32;
  ElementType input_type = ElementType::kF32;
  ElementType weights_type = ElementType::kF32;
  ElementType output_type = ElementType::kF32;
  /// Only constant weights may be packed once, outside the timing.
  bool constant_weights = true;
  /// Channels (for dense: row length) of the tensor that the operand is a slice of; 0 when dense.
  int64_t input_pitch = 0, output_pitch = 0;
  ZeroPoints zero_points;
  EpilogueSteps epilogue;

  /// Sets the precision, with its default element types and no zero points.
  void set_precision(Precision value);
  bool has_step(StepKind kind) const;
  bool adds_bias_at_most() const;  ///< In its epilogue.
  bool operator==(const LinearFields&) const = default;
};

/// Drops a pitch that equals the channels. Throws kBadInput for fields that do not go together.
void make_canonical(LinearFields& linear, int64_t input_channels, int64_t output_channels);

/// Takes the last of a workload's fields, and finishes the reader.
LinearFields read_linear_fields(FieldReader& fields);
void write_linear_fields(const LinearFields& linear, FieldWriter& fields);

}  // namespace hone
