// A batch of matrix products. docs/workloads.md gives its fields and arithmetic.
#pragma once

#include "ops/linear/linear.h"

namespace hone {

/// output[batch][m][n] = sum over k of input[batch][m][k] * weights[batch][n][k].
struct DenseShape {
  int64_t batch = 1, m = 1, n = 1, k = 1;
  bool input_km = false;           ///< The input is stored [k][m].
  bool weights_kn = false;         ///< The weights are stored [k][n].
  bool input_broadcast = false;    ///< One input matrix serves the whole batch.
  bool weights_broadcast = false;  ///< One weight matrix serves the whole batch.
  bool operator==(const DenseShape&) const = default;
};

/// With a gate, n is a multiple of this.
inline constexpr int64_t kGateColumns = 16;

class Dense final : public Linear {
 public:
  static OperatorType type();

  /// Throws kBadInput if it is impossible or past a limit.
  explicit Dense(const DenseShape& given_shape, LinearFields given_fields = {});

  std::string_view name() const override { return "dense"; }
  void write(FieldWriter& writer) const override;
  std::string summary() const override;
  Features features() const override;
  std::vector<FreeSize> free_sizes() const override;
  Workload resized(std::span<const int64_t> values) const override;

  Workload with(const LinearFields& other) const override { return Dense(shape, other); }
  int64_t input_channels() const override { return shape.input_km ? shape.m : shape.k; }
  int64_t output_channels() const override { return shape.n; }
  int64_t output_rows() const override { return shape.batch * shape.m; }
  int64_t reduction_length() const override { return shape.k; }

  /// Of the output: n, or half as many with a gate.
  int64_t columns() const { return has_step(StepKind::kGate) ? shape.n / 2 : shape.n; }

  DenseShape shape;

 private:
  void check_gate() const;
  int64_t input_rows() const { return shape.input_km ? shape.k : shape.m; }

  Parameter lay_out(Buffer buffer, int64_t pitch) const override;
  portable::LinearJob geometry() const override;
  bool defines_non_finite_weights() const override { return true; }
  double shape_distance(const Linear& other) const override;
};

}  // namespace hone
