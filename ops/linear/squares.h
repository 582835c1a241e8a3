// Sums of a convolution or dense layer in float64. A thread takes a square of outputs, so that each
// value that it loads serves several sums. It has a guard for the reason that job.h gives.
#ifndef HONE_LINEAR_SQUARES_H
#define HONE_LINEAR_SQUARES_H

#include "ops/linear/job.h"

namespace hone::portable::squares {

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

/// An operand's values along the depth, for one pixel or one channel.
struct Cursor {
  Word address;
  int flip, zero;  ///< Of 8-bit values: the bit that makes them unsigned, and the zero point then.
};

HONE_PORTABLE Cursor cursor_at(Type type, Word address, Index index, int zero) {
  const int flip = type == Type::kI8 ? 128 : 0;
  return {address + static_cast<Word>(index * bytes_of(type)), flip, zero + flip};
}

/// kU8 stands for both 8-bit types.
template <Type kType>
HONE_PORTABLE double take(Cursor& cursor, Index step) {
  const Word address = cursor.address;
  cursor.address += static_cast<Word>(step * bytes_of(kType));
  if (kType != Type::kU8) return load(kType, address, 0);
  return (at<unsigned char>(address, 0) ^ cursor.flip) - cursor.zero;
}

/// Of one tap. The type is a constant, so that a GPU can wait for many loads together.
template <Type kType>
HONE_PORTABLE void add_run(const LinearJob& job, Cursor (&pixels)[kSide], Cursor (&filters)[kSide],
                           const bool (&present)[kSide], int first, int every, Sums& sums) {
  for (Index c = first; c < job.depth; c += every) {
    double inputs[kSide], weights[kSide];
    for (int i = 0; i < kSide; ++i) {
      inputs[i] = take<kType>(pixels[i], every * job.input_depth_step);
      weights[i] = take<kType>(filters[i], every * job.weights_depth_step);
    }
    for (int i = 0; i < kSide; ++i) {
      for (int j = 0; j < kSide; ++j) {
        if (present[i]) sums[i][j] += inputs[i] * weights[j];
      }
    }
  }
}

/// Adds the terms at depths `first`, `first + every` and so on, of the channels that lie `further`
/// on than the square's.
HONE_PORTABLE void add_terms(const LinearJob& job, const Buffers& buffers, const Square& square,
                             Index further, int first, int every, Sums& sums) {
  const Word scalars = buffers.at[LinearJob::kQuantisation],
             zeros = buffers.at[LinearJob::kWeightsZero];
  const Type type = bytes_of(job.input_type) == 1 ? Type::kU8 : job.input_type;
  const int input_zero = type == Type::kU8 ? at<int>(scalars, LinearJob::kInputZero) : 0;
  const Index image = square.image * job.input_image_step +
                      (square.group * job.depth + first) * job.input_depth_step;
  Place places[kSide];
  for (int i = 0; i < kSide; ++i) places[i] = place_in(job, square, i, i);
  for (Index tap = 0; tap < job.y.taps * job.x.taps; ++tap) {
    Cursor pixels[kSide], filters[kSide];
    bool present[kSide];
    for (int i = 0; i < kSide; ++i) {
      const Index y = source_of(job.y, job.transposed != 0, places[i].y, tap / job.x.taps);
      const Index x = source_of(job.x, job.transposed != 0, places[i].x, tap % job.x.taps);
      present[i] = y >= 0 && x >= 0;
      const Index pixel = image + (present[i] ? y * job.y.input_step + x * job.x.input_step : 0);
      pixels[i] = cursor_at(job.input_type, buffers.at[LinearJob::kInput], pixel, input_zero);

      const Index channel = places[i].channel + further;
      const Index filter = square.image * job.weights_image_step +
                           channel * job.weights_channel_step + tap * job.depth +
                           first * job.weights_depth_step;
      filters[i] = cursor_at(job.weights_type, buffers.at[LinearJob::kWeights], filter,
                             zeros != 0 ? at<int>(zeros, channel) : 0);
    }
    if (type == Type::kF16) add_run<Type::kF16>(job, pixels, filters, present, first, every, sums);
    if (type == Type::kBf16)
      add_run<Type::kBf16>(job, pixels, filters, present, first, every, sums);
    if (type == Type::kF32) add_run<Type::kF32>(job, pixels, filters, present, first, every, sums);
    if (type == Type::kU8) add_run<Type::kU8>(job, pixels, filters, present, first, every, sums);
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
template <class Adder>
HONE_PORTABLE void compute_square(const LinearJob& job, const Buffers& buffers, Index number,
                                  int lane, int lanes, const Adder& add) {
  const Square square = square_of(job, least(number, count(job) - 1));
  Sums totals[2] = {};
  for (int half = 0; half < (has_gate(job) ? 2 : 1); ++half) {
    Sums sums = {};
    add(square, half * job.channels, lane, lanes, sums);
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

/// All outputs of the job. `add` takes the last five arguments of add_terms, and does as that does.
template <class Adder>
HONE_PORTABLE void compute_all(const LinearJob& job, const Buffers& buffers, const Adder& add) {
  const int lanes = job.lanes < kWarpThreads ? job.lanes : kWarpThreads;
  const auto lane = static_cast<int>(thread_number() % kWarpThreads);
  for (Index warp = thread_number() - lane; warp < count(job) * lanes; warp += thread_count()) {
    compute_square(job, buffers, (warp + lane) / lanes, lane % lanes, lanes, add);
  }
}

}  // namespace hone::portable::squares

#endif
