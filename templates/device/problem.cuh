// The index arithmetic of a problem: for each slice (a group, or a matrix of a batch), a product of
// ROWS output positions by K channels over TERMS terms. support/problem.h explains the parameters.
//
// A strided transposed convolution is cut into PHASES_Y x PHASES_X slices, each with only the taps
// that reach its outputs, so that no zeros are multiplied. A slice of an image has ROWS_Y x ROWS_X
// rows.
//
// For a ranged workload, extents and strides may be known only at run time. ONE_IMAGE and the like
// are always constants. Only a kernel that packs is told the top, so ranges can share the others.
constexpr Index TAPS_Y = ceil_div(R, PHASES_Y), TAPS_X = ceil_div(S, PHASES_X);
constexpr Index TAPS = TAPS_Y * TAPS_X, TERMS = TAPS * C;
constexpr bool INTEGER = SAME<Sum, int>;
// An f32 output of strict or integer sums gets library functions. All others are rounded far more
// coarsely than the hardware's approximations are.
constexpr bool PRECISE = STRICT || (INTEGER && SAME<Output, float>);

// Of values that are never negative; unsigned division by a constant is the cheaper one.
HONE_INLINE Index quotient(Index value, Index divisor) {
  return Unsigned(value) / Unsigned(divisor);
}
HONE_INLINE Index modulo(Index value, Index divisor) { return Unsigned(value) % Unsigned(divisor); }
HONE_INLINE bool within(Index value, Index extent) { return Unsigned(value) < Unsigned(extent); }

/// Takes the lowest digit off a mixed-radix number.
HONE_INLINE Index take_digit(Index& number, Index radix) {
  const Index digit = modulo(number, radix);
  number = quotient(number, radix);
  return digit;
}

struct Operands {
  const Input* input;
  const Weight* weights;
  Output* output;
  const Output* residual;
  const float *bias, *scale, *sum_scale;
  const int* weights_zero;
  int input_zero = 0, output_zero = 0, residual_zero = 0;
  float inverse_output_scale = 1, residual_scale = 1;

  HONE_INLINE Operands(const char* x, const char* w, char* y, const float* biases,
                       const float* scales, const char* addend, const float* sum_scales,
                       const int* zeros, const Quantisation* quantisation)
      : input(reinterpret_cast<const Input*>(x + X_OFFSET)),
        weights(reinterpret_cast<const Weight*>(w + W_OFFSET)),
        output(reinterpret_cast<Output*>(y + Y_OFFSET)),
        residual(reinterpret_cast<const Output*>(addend)),
        bias(biases),
        scale(scales),
        sum_scale(sum_scales),
        weights_zero(zeros) {
    if constexpr (INPUT_ZERO) input_zero = quantisation->input_zero;
    if constexpr (OUTPUT_ZERO) {
      output_zero = quantisation->output_zero;
      residual_zero = quantisation->residual_zero;
    }
    if constexpr (sizeof(Output) == 1) {
      inverse_output_scale = __fdividef(1, quantisation->output_scale);
      residual_scale = quantisation->residual_scale;
    }
  }
};

struct Slice {
  Index group, phase_y = 0, phase_x = 0;

  static HONE_INLINE Slice at(Index index) {
    const Index phase_x = take_digit(index, PHASES_X), phase_y = take_digit(index, PHASES_Y);
    return {ONE_GROUP ? 0 : index, phase_y, phase_x};
  }
};

/// An output pixel.
struct Position {
  Index image, y, x;
  bool valid;

  static HONE_INLINE Position at(const Slice& slice, Index row) {
    const bool in_range = row < ROWS;
    const Index x =
        (ONE_IMAGE && ONE_ROW_Y ? row : take_digit(row, ROWS_X)) * PHASES_X + slice.phase_x;
    const Index y = (ONE_ROW_Y   ? 0
                     : ONE_IMAGE ? row
                                 : take_digit(row, ROWS_Y)) *
                        PHASES_Y +
                    slice.phase_y;
    return {ONE_IMAGE ? 0 : row, y, x, in_range && (!TRANSPOSED || (y < P && x < Q))};
  }
  /// With upsampling, of its first copy.
  HONE_INLINE Index output_offset(Index group, Index channel) const {
    return group * Y_GROUP + image * Y_IMAGE + (y * UPSAMPLE_Y * Q + x) * UPSAMPLE_X * Y_PIXEL +
           channel * Y_CHANNEL;
  }
  HONE_INLINE Index residual_offset(Index group, Index channel) const {
    return group * Z_GROUP + image * Z_IMAGE + (y * Q + x) * Z_PIXEL + channel * Z_CHANNEL;
  }
};

/// A term of the sum: a filter tap and an input channel.
struct Term {
  Index r, s, c;
  bool valid;

  static HONE_INLINE Term at(const Slice& slice, Index index) {
    const bool in_range = index < TERMS;
    const Index c = TAPS == 1 ? index : take_digit(index, C);
    const Index s = take_digit(index, TAPS_X) * PHASES_X + modulo(slice.phase_x + PAD_X, PHASES_X);
    const Index r = (TAPS_Y == 1 ? 0 : index) * PHASES_Y + modulo(slice.phase_y + PAD_Y, PHASES_Y);
    return {r, s, c, in_range && (!TRANSPOSED || (r < R && s < S))};
  }
};

/// Where an element lies, if it is not padding or past an edge.
struct Source {
  Index offset;
  bool present;
};

HONE_INLINE Index input_offset(Index group, Index image, Index y, Index x, Index channel) {
  return group * X_GROUP + image * X_IMAGE + (y * W + x) * X_PIXEL + channel * X_CHANNEL;
}

HONE_INLINE Source input_source(const Slice& slice, const Position& at, const Term& term) {
  Index y = at.y * STRIDE_Y - PAD_Y + term.r * DILATION_Y;
  Index x = at.x * STRIDE_X - PAD_X + term.s * DILATION_X;
  bool present = at.valid && term.valid;
  if constexpr (TRANSPOSED) {
    y = at.y + PAD_Y - term.r * DILATION_Y;
    x = at.x + PAD_X - term.s * DILATION_X;
    present &= y >= 0 && x >= 0 && modulo(y, STRIDE_Y) == 0 && modulo(x, STRIDE_X) == 0;
    y = quotient(y, STRIDE_Y);
    x = quotient(x, STRIDE_X);
  }
  if constexpr (PADDED || TRANSPOSED) present &= within(y, H) && within(x, W);
  return {input_offset(slice.group, at.image, y, x, term.c), present};
}

// With a gate, a kernel takes the channels in an order of its own: eight gates, and then the eight
// that they multiply. One thread then has both sums, in each layout that tensor cores give.
constexpr int GATE_RUN = 8;
HONE_INLINE bool is_gate(Index channel) { return (channel & GATE_RUN) == 0; }
HONE_INLINE Index output_channel(Index channel) {
  return HAS_GATE ? quotient(channel, 2 * GATE_RUN) * GATE_RUN + modulo(channel, GATE_RUN)
                  : channel;
}
/// Its place in the weights and the bias.
HONE_INLINE Index stored_channel(Index channel) {
  return output_channel(channel) + (HAS_GATE && !is_gate(channel) ? K / 2 : 0);
}

HONE_INLINE Index weight_offset(Index group, Index channel, Index tap, Index c) {
  return group * W_GROUP + stored_channel(channel) * W_IMAGE + tap * W_PIXEL + c * W_CHANNEL;
}

HONE_INLINE Source weight_source(const Slice& slice, Index channel, const Term& term) {
  return {weight_offset(slice.group, channel, term.r * S + term.s, term.c),
          channel < K && term.valid};
}

/// The index of an output channel in the bias and the other per-channel arrays.
HONE_INLINE Index channel_index(Index group, Index channel) {
  return group * CHANNELS_PER_GROUP + stored_channel(channel);
}

HONE_INLINE int weights_zero_of(const Operands& operands, Index group, Index channel) {
  return WEIGHTS_ZERO && channel < K ? operands.weights_zero[channel_index(group, channel)] : 0;
}

/// The sum of (x - input_zero) * (w - weights_zero), from plain sums over `terms` terms in which
/// absent inputs stood as input_zero. It wraps like the 32-bit sum that it stands for.
HONE_INLINE int without_zero_points(u32 products, u32 inputs, u32 weights, u32 terms,
                                    u32 input_zero, u32 weights_zero) {
  return products - input_zero * weights - weights_zero * (inputs - terms * input_zero);
}
