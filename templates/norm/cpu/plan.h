// Norms and softmax on the CPU. They compute in fp32 or better, so they take 16-bit tensors too.
#pragma once

#include "templates/norm/family.h"

namespace hone {

class CpuNormPlan {
 public:
  static constexpr std::string_view kName = "norm_cpu";
  static constexpr auto kFiles = std::to_array<std::string_view>(
      {"cpu/narrow_floats.inc", "cpu/steps.inc", "cpu/processor.cpp", "norm/family.cpp",
       "norm/cpu/kernel.inc", "norm/cpu/plan.cpp"});
  static constexpr int kMends = 0;

  static Objection why_not_applicable(const Norm& op, const Device& device);
  static std::vector<Knob> knobs(const Norm& op, const Device& device);

  CpuNormPlan(const Norm& op, const Device& device, const Config& config);
  static Objection objection() { return std::nullopt; }
  Estimate estimate() const;
  Recipe recipe(const SizeFormula& samples) const;

 private:
  const Norm& op_;
  const Device& device_;
  int64_t lanes_;
};

}  // namespace hone
