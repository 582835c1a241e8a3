// The fused operators in float64, as docs/fusions.md defines them. Nothing is rounded between their
// parts.
#ifndef __CUDACC_RTC__
#pragma once
#include "workload/portable/values.h"
#endif
#include "ops/linear/job.h"

namespace hone::portable {

/// Output i takes `window` pixels from (i / repeats) * stride - pad on.
struct Resampling {
  Index outputs, window, stride, pad, repeats;
};

struct FusedJob {
  enum { kUnpooled = 16, kFirstWeights = 16, kFirstBias, kFirstScale };
  enum Kind { kMaximum, kAverage, kSeparable, kSqueezeExcite };
  static constexpr int kMostChannels = 2048;

  LinearJob first, last;  ///< A fused convolution has only the last.
  Resampling y, x;
  Index pixels;  ///< Of a squeezed image.
  Kind kind;
  int pads_with_zeros;
};

namespace fused {

HONE_PORTABLE Place place_of(Index number, Index height, Index width, Index channels) {
  const Index pixel = number / channels, row = pixel / width;
  return {row / height, row % height, pixel % width, number % channels};
}

HONE_PORTABLE double convolved(const LinearJob& job, const Buffers& buffers, const Place& place) {
  const Index image = place.image * job.input_image_step +
                      place.channel / job.group_channels * job.depth * job.input_depth_step;
  double sum = 0;
  for (Index r = 0; r < job.y.taps; ++r) {
    const Index y = source_of(job.y, false, place.y, r);
    for (Index s = 0; y >= 0 && s < job.x.taps; ++s) {
      const Index x = source_of(job.x, false, place.x, s);
      const Index pixel = image + y * job.y.input_step + x * job.x.input_step;
      const Index tap = place.channel * job.weights_channel_step + (r * job.x.taps + s) * job.depth;
      for (Index c = 0; x >= 0 && c < job.depth; ++c) {
        sum +=
            load(job.input_type, buffers.at[LinearJob::kInput], pixel + c * job.input_depth_step) *
            load(job.weights_type, buffers.at[LinearJob::kWeights], tap + c);
      }
    }
  }
  return through_epilogue(job, buffers, place, sum);
}

HONE_PORTABLE double resampled(const FusedJob& job, const Buffers& buffers, const Place& place) {
  const LinearJob& conv = job.last;
  const bool averages = job.kind == FusedJob::kAverage;
  const Index taps = job.y.window * job.x.window;
  double result = averages ? 0 : float_of_bits(0xFF800000U);
  for (Index tap = 0; tap < taps; ++tap) {
    Place source = place;
    source.y = place.y / job.y.repeats * job.y.stride - job.y.pad + tap / job.x.window;
    source.x = place.x / job.x.repeats * job.x.stride - job.x.pad + tap % job.x.window;
    const bool is_inside = source.y >= 0 && source.y < conv.y.output_size && source.x >= 0 &&
                           source.x < conv.x.output_size;
    if (!is_inside && job.pads_with_zeros == 0) continue;
    const double value = is_inside ? convolved(conv, buffers, source) : 0;
    if (const Word unpooled = buffers.at[FusedJob::kUnpooled]; unpooled != 0 && is_inside) {
      at<float>(unpooled, index_of(conv, source)) = static_cast<float>(value);
    }
    result = averages ? result + value : value > result || value != value ? value : result;
  }
  return averages ? result / static_cast<double>(taps) : result;
}

HONE_PORTABLE void convolve_and_resample(const FusedJob& job, const Buffers& buffers) {
  const LinearJob& conv = job.last;
  const Index outputs = conv.images * job.y.outputs * job.x.outputs * conv.channels;
  for (Index number = thread_number(); number < outputs; number += thread_count()) {
    const Place place = place_of(number, job.y.outputs, job.x.outputs, conv.channels);
    const Index index = conv.channels_first_output != 0 ? index_of(conv, place) : number;
    at<float>(buffers.at[LinearJob::kOutput], index) =
        static_cast<float>(resampled(job, buffers, place));
  }
}

// The threads of a block are a team on a GPU, and share the arrays of team_array.
#ifdef __CUDACC_RTC__
HONE_PORTABLE Index team_size() { return blockDim.x; }
HONE_PORTABLE void wait_for_team() { __syncthreads(); }
HONE_PORTABLE double* team_array(int which) {
  __shared__ double arrays[2][FusedJob::kMostChannels];
  return arrays[which];
}
#else
inline Index team_size() { return 1; }
inline void wait_for_team() {}
inline double* team_array(int which) {
  thread_local double arrays[2][FusedJob::kMostChannels];
  return arrays[which];
}
#endif

/// Sets an array's first `count` values, once the team is done with what they were.
template <class Value>
HONE_PORTABLE void fill_together(double* array, Index count, const Value& value) {
  wait_for_team();
  for (Index i = thread_number() % team_size(); i < count; i += team_size()) array[i] = value(i);
  wait_for_team();
}

/// Of a 1x1 layer's channel, the terms of `count` inputs from the `first` on.
HONE_PORTABLE double weighted(const LinearJob& job, const Buffers& buffers, Index channel,
                              const double* inputs, Index first, Index count) {
  double sum = 0;
  for (Index c = 0; c < count; ++c) {
    sum += inputs[c] * load(job.weights_type, buffers.at[LinearJob::kWeights],
                            channel * job.weights_channel_step + first + c);
  }
  return sum;
}

/// A team takes a pixel. It holds as many of the first layer's results as its array does, and as
/// many of the last one's sums.
HONE_PORTABLE void separate(const FusedJob& job, const Buffers& first, const Buffers& last,
                            Index pixel) {
  constexpr Index kMost = FusedJob::kMostChannels;
  double *const between = team_array(0), *const sums = team_array(1);
  const Place place = place_of(pixel, job.last.y.output_size, job.last.x.output_size, 1);
  const auto with_channel = [&](Index channel) {
    return Place{place.image, place.y, place.x, channel};
  };
  for (Index k = 0; k < job.last.channels; k += kMost) {
    const Index outputs = job.last.channels - k < kMost ? job.last.channels - k : kMost;
    for (Index c = 0; c < job.last.depth; c += kMost) {
      const Index terms = job.last.depth - c < kMost ? job.last.depth - c : kMost;
      fill_together(between, terms,
                    [&](Index i) { return convolved(job.first, first, with_channel(c + i)); });
      fill_together(sums, outputs, [&](Index i) {
        return (c == 0 ? 0 : sums[i]) + weighted(job.last, last, k + i, between, c, terms);
      });
    }
    for (Index i = thread_number() % team_size(); i < outputs; i += team_size()) {
      at<float>(last.at[LinearJob::kOutput], index_of(job.last, with_channel(k + i))) =
          static_cast<float>(through_epilogue(job.last, last, with_channel(k + i), sums[i]));
    }
  }
}

/// A team takes an image.
HONE_PORTABLE void excite(const FusedJob& job, const Buffers& first, const Buffers& last,
                          Index image) {
  const Index channels = job.last.channels, reduced = job.first.channels;
  const Index start = image * job.pixels * channels;
  const auto input = [&](Index i) {
    return load(job.first.input_type, first.at[LinearJob::kInput], start + i);
  };
  double *const wide = team_array(0), *const narrow = team_array(1);
  fill_together(wide, channels, [&](Index c) {
    double sum = 0;
    for (Index pixel = 0; pixel < job.pixels; ++pixel) sum += input(pixel * channels + c);
    return sum / static_cast<double>(job.pixels);
  });
  fill_together(narrow, reduced, [&](Index k) {
    return through_epilogue(job.first, first, {image, 0, 0, k},
                            weighted(job.first, first, k, wide, 0, channels));
  });
  fill_together(wide, channels, [&](Index k) {
    return through_epilogue(job.last, last, {image, 0, 0, k},
                            weighted(job.last, last, k, narrow, 0, reduced));
  });
  for (Index i = thread_number() % team_size(); i < job.pixels * channels; i += team_size()) {
    at<float>(last.at[LinearJob::kOutput], start + i) =
        static_cast<float>(input(i) * wide[i % channels]);
  }
}

}  // namespace fused

HONE_PORTABLE void compute(const FusedJob& job, const Buffers& buffers) {
  if (job.kind < FusedJob::kSeparable) return fused::convolve_and_resample(job, buffers);
  Buffers first = buffers;
  first.at[LinearJob::kWeights] = buffers.at[FusedJob::kFirstWeights];
  first.at[LinearJob::kBias] = buffers.at[FusedJob::kFirstBias];
  first.at[LinearJob::kScale] = buffers.at[FusedJob::kFirstScale];
  const Index teams = thread_count() / fused::team_size();
  const Index count = output_count(job.last) / job.last.channels;
  for (Index item = thread_number() / fused::team_size(); item < count; item += teams) {
    job.kind == FusedJob::kSeparable ? fused::separate(job, first, buffers, item)
                                     : fused::excite(job, first, buffers, item);
  }
}

HONE_REFERENCE(FusedJob)

}  // namespace hone::portable
