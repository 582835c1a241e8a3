// Layer norm, RMS norm and softmax on a GPU, in one launch.
#pragma once

#include "common/arithmetic.h"
#include "templates/norm/family.h"

namespace hone {

class RowsNormPlan {
 public:
  static constexpr std::string_view kName = "norm_rows";
  static constexpr auto kFiles = joined(
      kNormFiles, std::to_array<std::string_view>({"norm/rows/kernel.cuh", "norm/rows/plan.cpp"}));
  static constexpr int kMends = 0;

  static Objection why_not_applicable(const Norm& op, const Device& device);
  static std::vector<Knob> knobs(const Norm& op, const Device& device);

  RowsNormPlan(const Norm& op, const Device& device, const Config& config);
  Objection objection() const;
  Estimate estimate() const;
  Recipe recipe(const SizeFormula& samples) const;

 private:
  int64_t block_rows() const { return threads_ / lanes_ * rows_; }
  int64_t blocks() const { return ceil_div(op_.samples, block_rows()); }
  /// Of a row, for one thread.
  int64_t values() const { return turns_ * norm_vector(op_); }
  bool is_held() const { return values() <= 32 && turns_ <= 16; }
  /// Whether the scale and the bias are fetched while the kernel before still runs.
  bool is_early() const { return is_held() && threads_ <= 512; }
  int64_t registers() const;

  const Norm& op_;
  const Device& device_;
  int64_t lanes_, threads_, rows_, turns_;
};

}  // namespace hone
