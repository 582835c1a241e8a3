// The one form in which templates see a convolution or dense layer: a grouped convolution over
// strided operands. A dense layer is a 1x1 convolution of a 1 x m image, whose groups are the
// batch.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

#include "ops/dense/dense.h"
#include "ops/fused/fused_conv.h"
#include "templates/support/extents.h"

namespace hone {

/// Element (group, image, pixel, channel) lies at the sum of index times stride. For weights, an
/// image is an output channel and a pixel is a filter tap.
struct Operand {
  Buffer buffer = Linear::kInput;
  int64_t offset_bytes = 0;
  ElementType type = ElementType::kF32;
  int64_t group = 0, image = 0, pixel = 0, channel = 1;

  int64_t bytes() const { return element_bytes(type); }

  /// How many of `channels` neighbouring channels one aligned access can move: a power of two, at
  /// most 16 bytes' worth.
  int64_t vector_width(int64_t channels) const;
};

struct Problem {
  int64_t groups = 1;
  int64_t n = 1, h = 1, w = 1;  ///< The input's images and their size.
  int64_t p = 1, q = 1;         ///< The output's size.
  int64_t c = 1, k = 1;         ///< Input and output channels of one group.
  int64_t r = 1, s = 1;
  std::array<int64_t, 2> stride{1, 1}, dilation{1, 1};
  std::array<int64_t, 4> pad{};
  bool transposed = false;
  /// How far a group moves the index of bias and scales: k, or 0 in a batch of matrices.
  int64_t channels_per_group = 0;

  Operand input, weights, output, residual;
  Precision precision = Precision::kFp32;
  bool constant_weights = true;
  ZeroPoints zero_points;
  std::vector<EpilogueStep> epilogue;
  /// Only families with FusedFamilies get any. With pooling, `output` is the unpooled result, which
  /// may have no buffer. With upsampling, its strides are those of the larger image.
  ConvEdges edges;
  int64_t pooled_pitch = 0;  ///< The channels of the tensor that the pooled result lies in.
  /// Of a ShortcutConv: the layer whose terms are added to these. `epilogue` is for both.
  std::shared_ptr<const Problem> shortcut;
  /// For a ranged workload, whose top all the rest describes.
  std::shared_ptr<const Extents> range;

  Extents extents() const { return range ? *range : Extents{groups, n, h, w, p, q}; }
  /// As `rows`, at any size.
  SizeFormula sized_rows() const;

  bool strict() const { return precision == Precision::kFp32; }
  bool integer() const { return precision == Precision::kInt8; }
  /// The output then has k / 2 channels.
  bool gated() const { return has_step(StepKind::kGate); }
  bool padded() const { return pad != std::array<int64_t, 4>{}; }
  /// The input is a plain matrix with one row for each output position.
  bool is_matrix() const;
  bool has_step(StepKind kind) const;

  /// Into how many slices a transposed convolution is cut along an axis; see device/problem.cuh.
  int64_t phases(size_t axis) const;
  int64_t slices() const { return groups * phases(0) * phases(1); }
  int64_t rows() const;  ///< Of one slice.
  int64_t taps() const;  ///< Of one slice.
  int64_t terms() const { return taps() * c; }
  int64_t outputs() const { return groups * n * p * q * k; }

  /// As Operand::vector_width, for the output and the residual together.
  int64_t output_vector_width() const;
  /// Of a ChannelTable (device/epilogue.cuh).
  int64_t table_bytes(int64_t channels) const;
  /// Whether an index, with room for a tile past its end, may not fit 32 bits.
  bool needs_wide_index() const;
};

/// The workload must be Linear, a FusedConv or a ShortcutConv.
Problem lower(const Workload& workload);
/// One layer of a workload whose only free size is the number of its images.
Problem lower_layer_of(const Workload& whole, const Conv2d& layer, const ConvEdges& edges = {});
/// For a product inside another kernel, which need not be within a workload's limits.
Problem lower(const DenseShape& shape, const LinearFields& fields = {});

}  // namespace hone
