#include "ops/fused/reference.h"

#include "ops/fused/fused_conv.h"
#include "ops/fused/reference_code.h"
#include "ops/fused/separable_conv.h"
#include "ops/fused/squeeze_excite.h"
#include "ops/operators.h"
#include "workload/reference.h"

namespace hone {
namespace {

using portable::FusedJob;

static_assert(FusedJob::kUnpooled == static_cast<int>(FusedConv::kUnpooled) &&
              FusedJob::kFirstWeights == static_cast<int>(TwoLayers::kFirstWeights) &&
              FusedJob::kFirstScale == static_cast<int>(TwoLayers::kFirstScale) &&
              FusedJob::kMostChannels == SqueezeShape::kMostChannels);

constexpr int64_t kThreadsOfTeam = 256;

Reference of_two_layers(const TwoLayers& op, FusedJob::Kind kind, int64_t pixels) {
  const FusedJob job{
      .first = op.first.job(), .last = op.second.job(), .pixels = pixels, .kind = kind};
  return {fused_reference_code(), job, op.second.output_rows() * kThreadsOfTeam};
}

}  // namespace

const ReferenceCode& fused_reference_code() {
  static const std::string source = reference_source("fused/reference.h");
  static const ReferenceCode code = ReferenceCode::of<FusedJob>("FusedJob", source);
  return code;
}

Reference FusedConv::reference() const {
  const Pooling pool = pooling.value_or(Pooling{});
  const auto along = [&](size_t axis) {
    return portable::Resampling{output_extent(axis), pool.window[axis], pool.stride[axis],
                                pool.pad[axis], upsample[axis]};
  };
  FusedJob job{.last = conv.job(),
               .y = along(0),
               .x = along(1),
               .kind = pool.averages ? FusedJob::kAverage : FusedJob::kMaximum,
               .pads_with_zeros = pool.pads_with_zeros ? 1 : 0};
  if (narrows_input) job.last.input_type = portable::Type::kF32;
  return {fused_reference_code(), job, signature().find(Linear::kOutput)->elements()};
}

Reference SeparableConv::reference() const { return of_two_layers(*this, FusedJob::kSeparable, 0); }

Reference SqueezeExcite::reference() const {
  return of_two_layers(*this, FusedJob::kSqueezeExcite, shape.pixels);
}

}  // namespace hone
