// Convolutions with so few input channels that a whole filter fits in shared memory: first layers
// and small groups. Each input pixel is loaded once for all taps.
#pragma once

#include "templates/support/family.h"
#include "templates/support/pooling.h"

namespace hone {

class PatchPlan {
 public:
  static constexpr std::string_view kName = "patch";
  static constexpr auto kFiles = joined(
      kPoolingFiles,
      std::to_array<std::string_view>({"device/mma_ptx.cuh", "patch/layout.cuh", "patch/pack.cuh",
                                       "patch/kernel.cuh", "patch/patch_plan.cpp"}));
  static constexpr int kMends = 0;

  static Objection why_not_applicable(const Problem& problem, const Device& device);
  static std::vector<Knob> knobs(const Problem& problem, const Device& device);

  PatchPlan(const Problem& problem, const Device& device, const Config& config);
  Objection objection() const;
  Estimate estimate() const;
  void build(Program& program) const;

 private:
  int64_t patch_extent(size_t axis) const;
  int64_t pixel_pitch() const;
  int64_t filter_bytes() const;
  int64_t staged_offset() const;
  int64_t shared_bytes() const;
  int64_t piece() const;  ///< The channels of one load.
  int64_t loads() const;  ///< That a thread makes for one patch.
  int64_t registers() const;
  int64_t filters() const;
  int64_t tiles() const;
  int64_t walkers() const;  ///< Blocks that share out the tiles for one filter.

  const Problem& problem_;
  const Device& device_;
  std::array<int64_t, 2> results_;  ///< Of a tile, down and across: pooled ones, if it pools.
  int64_t tile_y_, tile_x_, tile_n_, warps_, blocks_m_, occupancy_;
};

}  // namespace hone
