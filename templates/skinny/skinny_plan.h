// Dense layers and 1x1 convolutions of at most 16 rows, on the tensor cores.
#pragma once

#include "templates/support/family.h"

namespace hone {

class SkinnyPlan {
 public:
  static constexpr std::string_view kName = "skinny";
  static constexpr auto kKernelFiles = std::to_array<std::string_view>(
      {"device/mma_ptx.cuh", "skinny/multiplier.cuh", "skinny/kernel.cuh"});
  static constexpr auto kFiles =
      joined(kKernelFiles, std::to_array<std::string_view>({"skinny/skinny_plan.cpp"}));
  static constexpr int kMends = 0;

  static Objection why_not_applicable(const Problem& problem, const Device& device);
  static std::vector<Knob> knobs(const Problem& problem, const Device& device);

  SkinnyPlan(const Problem& problem, const Device& device, const Config& config);
  Objection objection() const;
  Estimate estimate() const;
  void build(Program& program) const;

 private:
  int64_t tiles() const;  ///< Of one group.
  int64_t write_turns() const;
  int64_t registers() const;

  const Problem& problem_;
  const Device& device_;
  // skinny/multiplier.cuh explains these.
  int64_t tile_n_, warps_, depth_, steps_, rounds_;
};

}  // namespace hone
