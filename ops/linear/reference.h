// The reference: each output on its own, in float64, as docs/workloads.md defines it.
#ifndef __CUDACC_RTC__
#pragma once
#include "workload/portable/values.h"
#endif
#include "ops/linear/activations.h"

namespace hone::portable {

struct Axis {
  Index input_size, output_size, taps, stride, pad, dilation;
  Index input_step;  ///< Elements between neighbours.
};

/// Any such workload as a convolution: a dense layer has one image for each matrix, one pixel wide.
struct LinearJob {
  enum {
    kInput,
    kWeights,
    kOutput,
    kBias,
    kScale,
    kResidual,
    kSumScale,
    kWeightsZero,
    kQuantisation
  };
  /// The words of the quantisation buffer.
  enum { kInputZero, kOutputZero, kResidualZero, kOutputScale, kResidualScale };

  Index images, channels;  ///< Of the output. With a gate, the weights have twice the channels.
  Index group_channels, depth;  ///< Output and input channels of a group.
  Axis y, x;
  Index input_image_step, input_depth_step;
  Index weights_image_step, weights_channel_step, weights_depth_step;
  Index transposed, channels_first_output;  ///< 0 or 1.
  Index step_count;
  Type input_type, weights_type, output_type;
  int lanes;  ///< Neighbouring threads that share an output, so that their loads are neighbours
              ///< too.
  StepWithValues steps[8];
};

struct Place {
  Index image, y, x, channel;
};

HONE_PORTABLE Index output_count(const LinearJob& job) {
  return job.images * job.y.output_size * job.x.output_size * job.channels;
}

/// Channels count fastest.
HONE_PORTABLE Place place_of(const LinearJob& job, Index number) {
  const Index pixel = number / job.channels;
  const Index row = pixel / job.x.output_size;
  return {row / job.y.output_size, row % job.y.output_size, pixel % job.x.output_size,
          number % job.channels};
}

/// The input coordinate that a tap brings to an output coordinate, or a negative number if none.
HONE_PORTABLE Index source_of(const Axis& axis, bool transposed, Index output, Index tap) {
  Index source = output * axis.stride - axis.pad + tap * axis.dilation;
  if (transposed) {
    const Index spread = output + axis.pad - tap * axis.dilation;
    source = spread % axis.stride == 0 ? spread / axis.stride : -1;
  }
  return source < axis.input_size ? source : -1;
}

/// Of an output's sum, the terms at depths `first`, `first + every` and so on.
template <Type kInput, Type kWeights>
HONE_PORTABLE double sum_of_terms(const LinearJob& job, const Buffers& buffers, const Place& place,
                                  int first, int every) {
  constexpr bool kQuantised = kInput == Type::kI8 || kInput == Type::kU8;
  const Word inputs = buffers.at[LinearJob::kInput], weights = buffers.at[LinearJob::kWeights];
  const Word scalars = buffers.at[LinearJob::kQuantisation],
             zeros = buffers.at[LinearJob::kWeightsZero];
  const double input_zero = kQuantised ? at<int>(scalars, LinearJob::kInputZero) : 0;
  const double weights_zero = zeros != 0 ? at<int>(zeros, place.channel) : 0;
  const Index image = place.image * job.input_image_step +
                      place.channel / job.group_channels * job.depth * job.input_depth_step;
  const Index filter =
      place.image * job.weights_image_step + place.channel * job.weights_channel_step;
  double even = 0, odd = 0;  // Two sums, so that one addition need not wait for the last.
  for (Index r = 0; r < job.y.taps; ++r) {
    const Index y = source_of(job.y, job.transposed != 0, place.y, r);
    for (Index s = 0; y >= 0 && s < job.x.taps; ++s) {
      const Index x = source_of(job.x, job.transposed != 0, place.x, s);
      if (x < 0) continue;
      const Index pixel = image + y * job.y.input_step + x * job.x.input_step;
      const Index tap = filter + (r * job.x.taps + s) * job.depth;
      const auto term = [&](Index c) {
        const double input = load(kInput, inputs, pixel + c * job.input_depth_step);
        const double weight = load(kWeights, weights, tap + c * job.weights_depth_step);
        return kQuantised ? (input - input_zero) * (weight - weights_zero) : input * weight;
      };
      Index c = first;
      for (; c + every < job.depth; c += 2 * every) {
        even += term(c);
        odd += term(c + every);
      }
      if (c < job.depth) even += term(c);
    }
  }
  return even + odd;
}

HONE_PORTABLE double partial_sum(const LinearJob& job, const Buffers& buffers, const Place& place,
                                 int first, int every) {
  const bool signed_weights = job.weights_type == Type::kI8;
  switch (job.input_type) {
    case Type::kF16:
      return sum_of_terms<Type::kF16, Type::kF16>(job, buffers, place, first, every);
    case Type::kBf16:
      return sum_of_terms<Type::kBf16, Type::kBf16>(job, buffers, place, first, every);
    case Type::kI8:
      return signed_weights ? sum_of_terms<Type::kI8, Type::kI8>(job, buffers, place, first, every)
                            : sum_of_terms<Type::kI8, Type::kU8>(job, buffers, place, first, every);
    case Type::kU8:
      return signed_weights ? sum_of_terms<Type::kU8, Type::kI8>(job, buffers, place, first, every)
                            : sum_of_terms<Type::kU8, Type::kU8>(job, buffers, place, first, every);
    default:
      return sum_of_terms<Type::kF32, Type::kF32>(job, buffers, place, first, every);
  }
}

/// Where the sum lies that a gate multiplies this one by.
HONE_PORTABLE Place partner_of(const LinearJob& job, Place place) {
  place.channel += job.channels;
  return place;
}

HONE_PORTABLE bool has_gate(const LinearJob& job) {
  return job.step_count > 0 && job.steps[job.step_count - 1].kind == Step::kGate;
}

/// Takes a whole sum through the epilogue, and stores it.
HONE_PORTABLE void finish_output(const LinearJob& job, const Buffers& buffers, const Place& place,
                                 double value, double partner) {
  const Index pixels = job.y.output_size * job.x.output_size;
  const Index pixel = place.y * job.x.output_size + place.x;
  const Index index = job.channels_first_output != 0
                          ? (place.image * job.channels + place.channel) * pixels + pixel
                          : (place.image * pixels + pixel) * job.channels + place.channel;
  const Word result = buffers.at[LinearJob::kOutput],
             scalars = buffers.at[LinearJob::kQuantisation];
  if (bytes_of(job.input_type) == 1) {
    const int wrapped = static_cast<int>(static_cast<Index>(value));
    if (job.output_type == Type::kI32) {
      at<int>(result, index) = wrapped;
      return;
    }
    value =
        static_cast<double>(wrapped) * at<float>(buffers.at[LinearJob::kSumScale], place.channel);
  }
  const bool byte_output = bytes_of(job.output_type) == 1;
  for (int i = 0; i < job.step_count; ++i) {
    const Step kind = job.steps[i].kind;
    if (kind == Step::kBias) {
      value += at<float>(buffers.at[LinearJob::kBias], place.channel);
    } else if (kind == Step::kScale) {
      value *= at<float>(buffers.at[LinearJob::kScale], place.channel);
    } else if (kind == Step::kResidual) {
      const double residual = load(job.output_type, buffers.at[LinearJob::kResidual], index);
      value += byte_output ? (residual - at<int>(scalars, LinearJob::kResidualZero)) *
                                 at<float>(scalars, LinearJob::kResidualScale)
                           : residual;
    } else if (kind == Step::kGate) {
      const Word bias = buffers.at[LinearJob::kBias];
      value *= partner + (bias == 0 ? 0 : at<float>(bias, place.channel + job.channels));
    } else {
      value = activate(kind, value, job.steps[i].a, job.steps[i].b);
    }
  }
  if (byte_output) {
    const double low = job.output_type == Type::kI8 ? -128 : 0;
    value = clamped(rint(value / at<float>(scalars, LinearJob::kOutputScale)) +
                        at<int>(scalars, LinearJob::kOutputZero),
                    low, low + 255);
  }
  at<float>(result, index) = static_cast<float>(value);
}

HONE_PORTABLE void compute(const LinearJob& job, const Buffers& buffers) {
  const Index outputs = output_count(job);
#ifdef __CUDACC_RTC__
  const int lane = threadIdx.x % 32, lanes = job.lanes;
  for (Index warp = thread_number() - lane; warp < outputs * lanes; warp += thread_count()) {
    const Index number = (warp + lane) / lanes;
    const Place place = place_of(job, number);
    double sums[2] = {};
#pragma unroll 1
    for (int i = 0; i < (has_gate(job) ? 2 : 1); ++i) {
      const Place summed = i == 0 ? place : partner_of(job, place);
      const double part =
          number < outputs ? partial_sum(job, buffers, summed, lane % lanes, lanes) : 0.0;
      sums[i] = sum_over_lanes(part, lanes);
    }
    if (number < outputs && lane % lanes == 0) finish_output(job, buffers, place, sums[0], sums[1]);
  }
#else
  for (Index first = 0; first < outputs; first += job.channels) {
    for (Place place = place_of(job, first); place.channel < job.channels; ++place.channel) {
      finish_output(job, buffers, place, partial_sum(job, buffers, place, 0, 1),
                    has_gate(job) ? partial_sum(job, buffers, partner_of(job, place), 0, 1) : 0);
    }
  }
#endif
}

HONE_REFERENCE(LinearJob)

}  // namespace hone::portable
