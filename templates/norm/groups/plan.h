// Group norm on a GPU, with channels last.
#pragma once

#include "common/arithmetic.h"
#include "templates/norm/family.h"

namespace hone {

class GroupsNormPlan {
 public:
  static constexpr std::string_view kName = "norm_groups";
  static constexpr auto kFiles =
      joined(kNormFiles,
             std::to_array<std::string_view>({"norm/groups/kernel.cuh", "norm/groups/plan.cpp"}));
  static constexpr int kMends = 0;

  static Objection why_not_applicable(const Norm& op, const Device& device);
  static std::vector<Knob> knobs(const Norm& op, const Device& device);

  GroupsNormPlan(const Norm& op, const Device& device, const Config& config);
  Objection objection() const;
  Estimate estimate() const;
  Recipe recipe(const SizeFormula& samples) const;

 private:
  int64_t slab_pixels() const { return threads_ / across_ * batch_; }
  int64_t slabs() const { return ceil_div(op_.pixels, slab_pixels()); }
  int64_t blocks() const { return op_.samples * bands_ * parts_; }
  int64_t registers() const;

  const Norm& op_;
  const Device& device_;
  // groups/kernel.cuh explains these, under the same names in capitals.
  int64_t threads_, batch_, bands_, across_, parts_;
};

}  // namespace hone
