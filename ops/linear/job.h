// A convolution or dense layer as references see it, and its epilogue in float64. Each reference
// carries this text, so it has a guard that works in a single source.
#ifndef HONE_LINEAR_JOB_H
#define HONE_LINEAR_JOB_H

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

/// The input coordinate that a tap brings to an output coordinate, or a negative number if none.
HONE_PORTABLE Index source_of(const Axis& axis, bool transposed, Index output, Index tap) {
  Index source = output * axis.stride - axis.pad + tap * axis.dilation;
  if (transposed) {
    const Index spread = output + axis.pad - tap * axis.dilation;
    source = spread % axis.stride == 0 ? spread / axis.stride : -1;
  }
  return source < axis.input_size ? source : -1;
}

HONE_PORTABLE bool has_gate(const LinearJob& job) {
  return job.step_count > 0 && job.steps[job.step_count - 1].kind == Step::kGate;
}

/// In the output, when gaps are not counted, and in the residual.
HONE_PORTABLE Index index_of(const LinearJob& job, const Place& place) {
  const Index pixels = job.y.output_size * job.x.output_size;
  const Index pixel = place.y * job.x.output_size + place.x;
  return job.channels_first_output != 0
             ? (place.image * job.channels + place.channel) * pixels + pixel
             : (place.image * pixels + pixel) * job.channels + place.channel;
}

/// `partner` is the sum that a gate multiplies by.
HONE_PORTABLE double through_epilogue(const LinearJob& job, const Buffers& buffers,
                                      const Place& place, double value, double partner = 0) {
  const Word scalars = buffers.at[LinearJob::kQuantisation];
  const bool byte_output = bytes_of(job.output_type) == 1;
  for (int i = 0; i < job.step_count; ++i) {
    const Step kind = job.steps[i].kind;
    if (kind == Step::kBias) {
      value += at<float>(buffers.at[LinearJob::kBias], place.channel);
    } else if (kind == Step::kScale) {
      value *= at<float>(buffers.at[LinearJob::kScale], place.channel);
    } else if (kind == Step::kResidual) {
      const double residual =
          load(job.output_type, buffers.at[LinearJob::kResidual], index_of(job, place));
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
  return value;
}

}  // namespace hone::portable

#endif
