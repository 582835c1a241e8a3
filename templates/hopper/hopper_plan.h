// The implicit GEMM for sm_90: TMA, wgmma and persistent, warp-specialised blocks.
#pragma once

#include "common/arithmetic.h"
#include "templates/hopper/shortcut.h"
#include "templates/support/pooling.h"

namespace hone {

class HopperPlan {
 public:
  static constexpr std::string_view kName = "hopper";
  static constexpr auto kFiles =
      joined(std::to_array<std::string_view>(
                 {"hopper/ptx.cuh", "hopper/wgmma.cuh", "hopper/layout.cuh", "hopper/producers.cuh",
                  "hopper/multiplier.cuh", "hopper/zero_table.cuh", "hopper/direct_writer.cuh",
                  "hopper/staged_writer.cuh", "hopper/turning_writer.cuh", "hopper/kernel.cuh",
                  "hopper/zero_table_pack.cuh", "hopper/shortcut_pack.cuh", "hopper/shortcut.cpp",
                  "hopper/hopper_plan.cpp", "hopper/hopper_knobs.cpp", "hopper/hopper_build.cpp",
                  "hopper/operands.cpp", "passes/relayout.cuh", "passes/relayout.cpp"}),
             kPoolingFiles);
  static constexpr int kMends = 0;

  static Objection why_not_applicable(const Problem& problem, const Device& device);
  static std::vector<Knob> knobs(const Problem& problem, const Device& device);

  HopperPlan(const Problem& problem, const Device& device, const Config& config);
  Objection objection() const;
  Estimate estimate() const;
  void build(Program& program) const;

 private:
  /// The values of the knob `store`.
  enum Store { kDirect, kStagedVectors, kStagedTma };

  /// The swizzle span that wastes least on the last chunk of channels.
  static int64_t row_bytes_for(const Problem& problem);
  /// Whether swapped tiles of any size may pay: the rows are few, or are what the output is stored
  /// by.
  static bool has_few_rows(const Problem& problem);

  /// Whether TMA needs a copy of the operand.
  static bool copies_input(const Problem& problem);
  static bool copies_weights(const Problem& problem);
  /// Whether rows of the weights straddle cache lines that rows of a copy would not.
  static bool realigns_weights(const Problem& problem);

  /// Whether wgmma takes the weights as they are, stored by term. Only 16-bit ones can be.
  static bool transposes_weights(const Problem& problem);

  void plan_rows();
  void plan_shared_memory();
  int64_t bytes_for(int64_t x_stages, int64_t w_stages) const;
  Objection shape_objection() const;
  Objection schedule_objection() const;
  Objection store_objection() const;
  Objection gate_objection() const;
  Objection pooling_objection() const;

  int64_t parts() const { return problem_.strict() ? 2 : 1; }
  int64_t mma_m() const { return swap_ ? tile_n_ : tile_m_; }
  int64_t mma_n() const { return swap_ ? tile_m_ : tile_n_; }
  int64_t consumers() const { return teams_ * warpgroups_; }  ///< Warpgroups.
  int64_t cluster() const { return split_ * multicast_; }
  int64_t sums() const { return tile_m_ * tile_n_ / (128 * warpgroups_); }  ///< Of a thread.
  int64_t chunk_steps() const { return ceil_div(problem_.r * problem_.s, bundle_); }
  /// Steps that one stage of input serves.
  int64_t input_steps() const { return halo_ ? chunk_steps() : 1; }
  /// wgmma instructions of a warpgroup in a step.
  int64_t step_products() const;
  bool unrolled() const { return ceil_div(steps_, split_) * step_products() <= 36 && sums() <= 64; }
  int64_t weights_span() const;
  int64_t registers() const;
  /// Above 0 when the consumers need the producers' registers.
  int64_t claimed_registers() const;
  int64_t threads() const { return 128 * consumers() + (claimed_registers() > 0 ? 128 : 64); }
  /// The widest aligned access to the output and the residual.
  int64_t vector_bytes() const { return problem_.output_vector_width() * problem_.output.bytes(); }
  /// Of the output, in a tile.
  int64_t row_output_bytes() const {
    return (problem_.gated() ? tile_n_ / 2 : tile_n_) * problem_.output.bytes();
  }
  int64_t slot_row_bytes() const;
  int64_t slots_bytes() const;
  /// Whether the staged writer is the one for swapped tiles.
  bool turns_outputs() const { return swap_ && store_ != kDirect; }
  /// Whether the operands overfill the L2 cache, so that the residual had better not stay there.
  bool streams_residual() const;
  /// Whether the last tiles come first. The end of a large input, which the layer before wrote
  /// last, is then still in the L2 cache, and so is the start of a small output for the layer
  /// after.
  bool walks_backwards() const;
  /// The lines of windows that fit a tile; 0 if none does.
  int64_t pooled_lines() const;
  int64_t image_tiles() const { return ceil_div(pooled_extent(problem_, 0), pooled_lines()); }
  int64_t inbox_blocks() const;
  int64_t w_ring_offset(int64_t x_stages) const;
  int64_t rings_bytes(int64_t x_stages, int64_t w_stages) const;
  int64_t shared_bytes() const { return bytes_for(x_stages_, w_stages_); }

  SizedMap input_map(const Problem& problem) const;
  std::vector<SizedMap> tensor_maps(const Problem& problem, int64_t part_bytes) const;
  std::vector<std::pair<std::string, std::string>> wgmma_macros() const;
  /// As `grid_rows_`, a column's tiles and `tiles_`, at any size.
  SizeFormula sized_grid_rows() const;
  SizeFormula sized_tiles_down() const;
  SizeFormula sized_tiles() const;
  Parameters parameters(const Problem& problem) const;

  const Problem& problem_;
  const Device& device_;
  // hopper/layout.cuh explains these, under the same names in capitals.
  int64_t tile_m_, tile_n_, warpgroups_, teams_, split_, multicast_, occupancy_, store_;
  int64_t bundle_;
  bool swap_, halo_;
  int64_t row_bytes_, chunks_ = 0, steps_ = 0;
  int64_t grid_y_ = 0, grid_x_ = 0, grid_rows_ = 0, x_rows_ = 0, x_slab_bytes_ = 0;
  int64_t tiles_n_ = 0, tiles_ = 0, clusters_ = 0, band_ = 0;
  int64_t x_stages_ = 0, w_stages_ = 0, slots_ = 0;
  bool same_channels_ = false, resident_ = false, fits_ = false;
};

}  // namespace hone
