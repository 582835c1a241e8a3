// A depthwise convolution, seen as one group in which output channel k reads input channel
// k / MULTIPLIER alone. A thread sums TILE_Y x TILE_X outputs of VECTOR channels from one window of
// inputs in registers.

/// One axis of a thread's outputs. They lie SPREAD apart, so that a dilated filter's taps still
/// land on each other's inputs. Place i of the window is UNIT * i pixels from its start.
template <int TILE, int TAPS_ALONG, int STRIDE, int DILATION, int SPREAD, int UNIT>
struct Axis {
  static constexpr int PER_OUTPUT = SPREAD * STRIDE / UNIT, PER_TAP = DILATION / UNIT;
  static constexpr int WINDOW = (TILE - 1) * PER_OUTPUT + (TAPS_ALONG - 1) * PER_TAP + 1;

  static HONE_INLINE Index take_first_output(Index& rest, Index threads) {
    const Index index = take_digit(rest, threads);
    return quotient(index, SPREAD) * TILE * SPREAD + modulo(index, SPREAD);
  }
};
using Rows = Axis<TILE_Y, R, STRIDE_Y, DILATION_Y, SPREAD_Y, UNIT_Y>;
using Columns = Axis<TILE_X, S, STRIDE_X, DILATION_X, SPREAD_X, UNIT_X>;

extern "C" __global__ void __launch_bounds__(THREADS) HONE_KERNEL(HONE_PARAMETERS) {
  const Operands operands(HONE_ARGUMENTS);
  // Neighbouring threads take neighbours in memory.
  Index image = Index(blockIdx.x) * THREADS + threadIdx.x;
  Index channel = X_CHANNELS_TOUCH ? take_digit(image, K / VECTOR) * VECTOR : 0;
  const Index first_x = Columns::take_first_output(image, THREADS_X);
  const Index first_y = Rows::take_first_output(image, THREADS_Y);
  if (!X_CHANNELS_TOUCH) channel = take_digit(image, K);

  // Load the constants, then the window.
  Pack<Weight, VECTOR> filter[R * S];
  ChannelTerms terms[VECTOR];
  int zeros[VECTOR];
#pragma unroll
  for (int tap = 0; tap < R * S; ++tap) {
    filter[tap] =
        Pack<Weight, VECTOR>::load(packed + PACKED_OFFSET + (tap * K + channel) * sizeof(Weight));
  }
  ChannelTerms::load(operands, channel, terms);
#pragma unroll
  for (int i = 0; i < VECTOR; ++i) zeros[i] = weights_zero_of(operands, 0, channel + i);
  wait_for_predecessor();
  release_successor();
  if (image >= N) return;

  const Index top = first_y * STRIDE_Y - PAD_Y, left = first_x * STRIDE_X - PAD_X;
  const Input* corner = operands.input + input_offset(0, image, top, left, channel / MULTIPLIER);
  Pack<Input, VECTOR> window[Rows::WINDOW][Columns::WINDOW];
#pragma unroll
  for (int y = 0; y < Rows::WINDOW; ++y) {
#pragma unroll
    for (int x = 0; x < Columns::WINDOW; ++x) {
      window[y][x] = Pack<Input, VECTOR>::load_or(
          within(top + y * UNIT_Y, H) && within(left + x * UNIT_X, W),
          corner + input_offset(0, 0, y * UNIT_Y, x * UNIT_X, 0), operands.input_zero);
    }
  }

  // Multiply and store.
#pragma unroll
  for (int tile = 0; tile < TILE_Y * TILE_X; ++tile) {
    const int y = tile / TILE_X, x = tile % TILE_X;
    Position at{image, first_y + y * SPREAD_Y, first_x + x * SPREAD_X};
    at.valid = at.y < P && at.x < Q;
    const auto addend = load_residual<VECTOR>(operands, 0, at, channel);
    Sum sums[VECTOR] = {};
#pragma unroll
    for (int tap = 0; tap < R * S; ++tap) {
      const auto& pixel = window[y * Rows::PER_OUTPUT + tap / S * Rows::PER_TAP]
                                [x * Columns::PER_OUTPUT + tap % S * Columns::PER_TAP];
#pragma unroll
      for (int i = 0; i < VECTOR; ++i) {
        sums[i] += (pixel[i] - operands.input_zero) * (filter[tap][i] - zeros[i]);
      }
    }
    store_outputs(operands, 0, at, channel, finish(operands, sums, terms, addend));
  }
}
