#include "templates/support/problem.h"

#include <algorithm>

#include "common/arithmetic.h"
#include "ops/conv2d/conv2d.h"
#include "ops/shortcut/shortcut_conv.h"

namespace hone {
namespace {

/// Strides of an image tensor with `pitch` channels, of which a group has `group_channels`.
void set_image_strides(Operand& operand, Layout layout, int64_t pixels, int64_t pitch,
                       int64_t group_channels) {
  operand.image = pixels * pitch;
  operand.pixel = layout == Layout::kNhwc ? pitch : 1;
  operand.channel = layout == Layout::kNhwc || pixels == 1 ? 1 : pixels;
  operand.group = group_channels * operand.channel;
}

void lower_conv(const ConvShape& conv, const LinearFields& workload, Problem& problem) {
  problem.groups = conv.groups;
  problem.n = conv.n;
  problem.h = conv.h;
  problem.w = conv.w;
  problem.p = conv.output_height();
  problem.q = conv.output_width();
  problem.c = conv.c / conv.groups;
  problem.k = problem.channels_per_group = conv.k / conv.groups;
  problem.r = conv.r;
  problem.s = conv.s;
  problem.stride = conv.stride;
  problem.dilation = conv.dilation;
  problem.pad = conv.pad;
  problem.transposed = conv.transposed;
  const int64_t pixels = problem.p * problem.q;
  set_image_strides(problem.input, conv.input_layout, conv.h * conv.w,
                    std::max(conv.c, workload.input_pitch), problem.c);
  set_image_strides(problem.output, conv.output_layout, pixels,
                    std::max(conv.k, workload.output_pitch), problem.k);
  set_image_strides(problem.residual, conv.output_layout, pixels, conv.k, problem.k);
  problem.weights.pixel = problem.c;
  problem.weights.image = conv.r * conv.s * problem.c;
  problem.weights.group = problem.k * problem.weights.image;
}

void set_matrix_strides(Operand& operand, int64_t rows, int64_t columns, int64_t pitch,
                        bool column_major) {
  pitch = std::max(pitch, column_major ? rows : columns);
  operand.pixel = column_major ? 1 : pitch;
  operand.channel = column_major ? pitch : 1;
  operand.group = pitch * (column_major ? columns : rows);
}

void lower_dense(const DenseShape& dense, const LinearFields& workload, Problem& problem) {
  problem.groups = dense.batch;
  problem.w = problem.q = dense.m;
  problem.c = dense.k;
  problem.k = dense.n;
  set_matrix_strides(problem.input, dense.m, dense.k, workload.input_pitch, dense.input_km);
  set_matrix_strides(problem.output, dense.m, problem.gated() ? dense.n / 2 : dense.n,
                     workload.output_pitch, false);
  set_matrix_strides(problem.residual, dense.m, dense.n, 0, false);
  set_matrix_strides(problem.weights, dense.n, dense.k, 0, dense.weights_kn);
  std::swap(problem.weights.image, problem.weights.pixel);
  if (dense.input_broadcast) problem.input.group = 0;
  if (dense.weights_broadcast) problem.weights.group = 0;
}

/// Makes one long row of a 1x1 convolution whose images follow each other without a gap.
void flatten_pointwise(Problem& problem) {
  if (problem.r * problem.s != 1 || problem.stride[0] * problem.stride[1] != 1 ||
      problem.padded() || problem.p != problem.h || problem.q != problem.w) {
    return;
  }
  problem.transposed = false;
  const int64_t pixels = problem.h * problem.w;
  problem.h = problem.p = 1;
  problem.w = problem.q = pixels;
  const std::array operands{&problem.input, &problem.output, &problem.residual};
  if (pixels == 1 && problem.n > 1) {
    for (Operand* operand : operands) operand->pixel = operand->image;
  }
  if (std::ranges::all_of(operands,
                          [&](auto* each) { return each->image == pixels * each->pixel; })) {
    problem.w = problem.q = problem.n * pixels;
    problem.n = 1;
  }
}

/// A stride along an axis of one element is never used, and must not limit vector widths.
void clear_unused_strides(Operand& operand, int64_t groups, int64_t images, int64_t pixels) {
  if (groups == 1) operand.group = 0;
  if (images == 1) operand.image = 0;
  if (pixels == 1) operand.pixel = 0;
}

void clear_unused_strides(Problem& problem) {
  clear_unused_strides(problem.input, problem.groups, problem.n, problem.h * problem.w);
  clear_unused_strides(problem.weights, problem.groups, problem.k, problem.r * problem.s);
  clear_unused_strides(problem.output, problem.groups, problem.n, problem.p * problem.q);
  clear_unused_strides(problem.residual, problem.groups, problem.n, problem.p * problem.q);
}

Problem without_shape(const LinearFields& workload) {
  return {.input = {.buffer = Linear::kInput, .type = workload.input_type},
          .weights = {.buffer = Linear::kWeights, .type = workload.weights_type},
          .output = {.buffer = Linear::kOutput, .type = workload.output_type},
          .residual = {.buffer = Linear::kResidual, .type = workload.output_type},
          .precision = workload.precision,
          .constant_weights = workload.constant_weights,
          .zero_points = workload.zero_points,
          .epilogue = workload.epilogue};
}

Problem lower_with_edges(const Conv2d& conv, const ConvEdges& edges) {
  Problem problem = without_shape(conv);
  problem.edges = edges;
  lower_conv(conv.shape, conv, problem);
  if (edges.pooling) {
    problem.pooled_pitch = std::max(conv.shape.k, conv.output_pitch);
    problem.output.buffer = FusedConv::kUnpooled;
    set_image_strides(problem.output, Layout::kNhwc, problem.p * problem.q,
                      std::max(conv.shape.k, edges.pooling->unpooled_pitch), problem.k);
  }
  if (!edges.resamples()) flatten_pointwise(problem);
  const Operand whole = problem.output;
  clear_unused_strides(problem);
  if (edges.upsamples()) {
    problem.output.image *= edges.upsample[0] * edges.upsample[1];
    problem.output.pixel = whole.pixel;
  }
  return problem;
}

Problem lower_top(const Workload& workload) {
  if (const auto* conv = workload.as<Conv2d>()) return lower_with_edges(*conv, {});
  const auto& dense = dynamic_cast<const Dense&>(workload.op());
  return lower(dense.shape, dense);
}

}  // namespace

int64_t Operand::vector_width(int64_t channels) const {
  if (channel != 1) return 1;
  const int64_t bits = channels | group | image | pixel | 16 / bytes();
  return bits & -bits;
}

bool Problem::is_matrix() const {
  return n * h * p == 1 && r * s == 1 && w == q && stride[1] == 1 && !padded() && !transposed;
}

bool Problem::has_step(StepKind kind) const {
  return std::ranges::count(epilogue, kind, &EpilogueStep::kind) > 0;
}

int64_t Problem::phases(size_t axis) const {
  const bool fits = stride[axis] <= (axis == 0 ? p : q);
  return transposed && dilation[axis] == 1 && fits ? stride[axis] : 1;
}

int64_t Problem::rows() const { return n * ceil_div(p, phases(0)) * ceil_div(q, phases(1)); }
SizeFormula Problem::sized_rows() const {
  const Extents at = extents();
  return at.n * ceil_div(at.p, phases(0)) * ceil_div(at.q, phases(1));
}
int64_t Problem::taps() const { return ceil_div(r, phases(0)) * ceil_div(s, phases(1)); }

int64_t Problem::output_vector_width() const {
  const int64_t width = output.vector_width(k);
  return has_step(StepKind::kResidual) ? std::min(width, residual.vector_width(k)) : width;
}

int64_t Problem::table_bytes(int64_t channels) const {
  const std::array present{has_step(StepKind::kBias), has_step(StepKind::kScale),
                           integer() && output.type != ElementType::kI32};
  return std::ranges::count(present, true) * channels * 4;
}

bool Problem::needs_wide_index() const {
  const auto span = [&](const Operand& operand, double images, double pixels, double channels) {
    return static_cast<double>(groups) * static_cast<double>(operand.group) +
           images * static_cast<double>(operand.image) +
           pixels * static_cast<double>(operand.pixel) +
           channels * static_cast<double>(operand.channel);
  };
  const auto real = [](int64_t value) { return static_cast<double>(value); };
  const double height = real(h + pad[0] + pad[2]), width = real(w + pad[1] + pad[3]);
  const double reach = real(std::max({stride[0], stride[1], dilation[0], dilation[1]}));
  return std::max(
             {span(input, real(n), height * width, real(c)), height * width * real(n),
              span(weights, real(k), real(r * s), real(c)), reach * 1024,
              span(output, real(n), real(p * q * edges.upsample[0] * edges.upsample[1]), real(k)),
              real(n * p * q) * real(pooled_pitch)}) >= 0x1p30;
}

Problem lower_layer_of(const Workload& whole, const Conv2d& layer, const ConvEdges& edges) {
  Problem problem = lower_with_edges(layer, edges);
  if (!whole.is_ranged()) return problem;
  const Workload range(layer, {whole.least_sizes().front(), layer.shape.h, layer.shape.w});
  problem.range = std::make_shared<Extents>(extents_of(range, problem));
  return problem;
}

Problem lower(const Workload& workload) {
  if (const auto* fused = workload.as<FusedConv>()) {
    return lower_layer_of(workload, fused->conv, *fused);
  }
  if (const auto* pair = workload.as<ShortcutConv>()) {
    Problem problem = lower_layer_of(workload, pair->second);
    problem.epilogue = pair->joint_epilogue();
    Problem shortcut = lower_layer_of(workload, pair->first);
    shortcut.input.buffer = ShortcutConv::kFirstInput;
    problem.shortcut = std::make_shared<Problem>(std::move(shortcut));
    return problem;
  }
  Problem problem = lower_top(workload);
  if (workload.is_ranged())
    problem.range = std::make_shared<Extents>(extents_of(workload, problem));
  return problem;
}

Problem lower(const DenseShape& shape, const LinearFields& fields) {
  Problem problem = without_shape(fields);
  lower_dense(shape, fields, problem);
  clear_unused_strides(problem);
  return problem;
}

}  // namespace hone
