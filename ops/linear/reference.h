// The reference: each output in float64, as docs/workloads.md defines it. A thread takes a square
// of outputs, so that each value that it loads serves several sums.
#ifndef __CUDACC_RTC__
#pragma once
#include "workload/portable/values.h"
#endif
#include "ops/linear/job.h"

namespace hone::portable {
namespace squares {

constexpr int kSide = 4;
using Sums = double[kSide][kSide];

HONE_PORTABLE Index least(Index a, Index b) { return a < b ? a : b; }
HONE_PORTABLE Index to_cover(Index count) { return (count + kSide - 1) / kSide; }
HONE_PORTABLE Index group_width(const LinearJob& job) {
  return least(job.group_channels, job.channels);
}
HONE_PORTABLE Index pixel_count(const LinearJob& job) {
  return job.y.output_size * job.x.output_size;
}
HONE_PORTABLE Index count(const LinearJob& job) {
  return job.images * to_cover(pixel_count(job)) * (job.channels / group_width(job)) *
         to_cover(group_width(job));
}

/// Pixels of one image by channels of one group. Past the end of either, it repeats the last.
struct Square {
  Index image, group, first_pixel, first_channel;
};

HONE_PORTABLE Square square_of(const LinearJob& job, Index number) {
  const Index across = to_cover(group_width(job)), groups = job.channels / group_width(job);
  const Index down = to_cover(pixel_count(job)), row = number / (across * groups);
  return {row / down, number / across % groups, row % down * kSide, number % across * kSide};
}

HONE_PORTABLE Place place_in(const LinearJob& job, const Square& square, int row, int column) {
  const Index pixel = least(square.first_pixel + row, pixel_count(job) - 1);
  const Index channel = least(square.first_channel + column, group_width(job) - 1);
  return {square.image, pixel / job.x.output_size, pixel % job.x.output_size,
          square.group * group_width(job) + channel};
}

template <Type kType>
HONE_PORTABLE void load_as(Word address, const Index (&at)[kSide], Index shift,
                           double (&values)[kSide]) {
  for (int i = 0; i < kSide; ++i) values[i] = load(kType, address, at[i] + shift);
}

/// The type is told once, so that a GPU can wait for all the loads together.
HONE_PORTABLE void load_side(Type type, Word address, const Index (&at)[kSide], Index shift,
                             double (&values)[kSide]) {
  switch (type) {
    case Type::kF16:
      return load_as<Type::kF16>(address, at, shift, values);
    case Type::kBf16:
      return load_as<Type::kBf16>(address, at, shift, values);
    case Type::kI8:
      return load_as<Type::kI8>(address, at, shift, values);
    case Type::kU8:
      return load_as<Type::kU8>(address, at, shift, values);
    default:
      return load_as<Type::kF32>(address, at, shift, values);
  }
}

/// Adds the terms at depths `first`, `first + every` and so on, of the channels that lie `further`
/// on than the square's.
HONE_PORTABLE void add_terms(const LinearJob& job, const Buffers& buffers, const Square& square,
                             Index further, int first, int every, Sums& sums) {
  const Word scalars = buffers.at[LinearJob::kQuantisation],
             zeros = buffers.at[LinearJob::kWeightsZero];
  const double input_zero =
      bytes_of(job.input_type) == 1 ? at<int>(scalars, LinearJob::kInputZero) : 0;
  const Index image =
      square.image * job.input_image_step + square.group * job.depth * job.input_depth_step;
  Place places[kSide];
  Index filters[kSide];
  double weights_zeros[kSide];
  for (int i = 0; i < kSide; ++i) {
    places[i] = place_in(job, square, i, i);
    const Index channel = places[i].channel + further;
    filters[i] = square.image * job.weights_image_step + channel * job.weights_channel_step;
    weights_zeros[i] = zeros != 0 ? at<int>(zeros, channel) : 0;
  }
  for (Index tap = 0; tap < job.y.taps * job.x.taps; ++tap) {
    Index pixels[kSide];
    bool present[kSide];
    for (int i = 0; i < kSide; ++i) {
      const Index y = source_of(job.y, job.transposed != 0, places[i].y, tap / job.x.taps);
      const Index x = source_of(job.x, job.transposed != 0, places[i].x, tap % job.x.taps);
      present[i] = y >= 0 && x >= 0;
      pixels[i] = image + (present[i] ? y * job.y.input_step + x * job.x.input_step : 0);
    }
    for (Index c = first; c < job.depth; c += every) {
      double inputs[kSide], weights[kSide];
      load_side(job.input_type, buffers.at[LinearJob::kInput], pixels, c * job.input_depth_step,
                inputs);
      load_side(job.weights_type, buffers.at[LinearJob::kWeights], filters,
                tap * job.depth + c * job.weights_depth_step, weights);
      for (int i = 0; i < kSide; ++i) {
        for (int j = 0; j < kSide; ++j) {
          if (present[i]) sums[i][j] += (inputs[i] - input_zero) * (weights[j] - weights_zeros[j]);
        }
      }
    }
  }
}

/// Takes a whole sum through the epilogue, and stores it.
HONE_PORTABLE void finish_output(const LinearJob& job, const Buffers& buffers, const Place& place,
                                 double value, double partner) {
  const Index index = index_of(job, place);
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
  value = through_epilogue(job, buffers, place, value, partner);
  if (bytes_of(job.output_type) == 1) {
    const double low = job.output_type == Type::kI8 ? -128 : 0;
    value = clamped(rint(value / at<float>(scalars, LinearJob::kOutputScale)) +
                        at<int>(scalars, LinearJob::kOutputZero),
                    low, low + 255);
  }
  at<float>(result, index) = static_cast<float>(value);
}

/// By one of `lanes` neighbouring threads, which share it. On a GPU the whole warp must call it.
HONE_PORTABLE void compute_square(const LinearJob& job, const Buffers& buffers, Index number,
                                  int lane, int lanes) {
  const Square square = square_of(job, least(number, count(job) - 1));
  Sums totals[2] = {};
  for (int half = 0; half < (has_gate(job) ? 2 : 1); ++half) {
    Sums sums = {};
    add_terms(job, buffers, square, half * job.channels, lane, lanes, sums);
    for (int i = 0; i < kSide * kSide; ++i) {
      totals[half][i / kSide][i % kSide] = sum_over_lanes(sums[i / kSide][i % kSide], lanes);
    }
  }
  for (int i = lane; i < kSide * kSide && number < count(job); i += lanes) {
    const int row = i / kSide, column = i % kSide;
    if (square.first_pixel + row >= pixel_count(job)) break;
    if (square.first_channel + column >= group_width(job)) continue;
    finish_output(job, buffers, place_in(job, square, row, column), totals[0][row][column],
                  totals[1][row][column]);
  }
}

}  // namespace squares

HONE_PORTABLE void compute(const LinearJob& job, const Buffers& buffers) {
  const int lanes = job.lanes < kWarpThreads ? job.lanes : kWarpThreads;
  const auto lane = static_cast<int>(thread_number() % kWarpThreads);
  for (Index warp = thread_number() - lane; warp < squares::count(job) * lanes;
       warp += thread_count()) {
    squares::compute_square(job, buffers, (warp + lane) / lanes, lane % lanes, lanes);
  }
}

HONE_REFERENCE(LinearJob)

}  // namespace hone::portable
