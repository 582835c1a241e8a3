// A direct fp32 convolution for one CPU core. TILE_ROWS output positions by TILE_VECTORS vectors of
// channels stay in registers, while the weights stream from panels that hone_pack laid out.
typedef float Vector __attribute__((vector_size(VECTOR_BYTES), aligned(4)));
constexpr Index LANES = VECTOR_BYTES / 4, PANEL = TILE_VECTORS * LANES;
constexpr Index PANELS = (K + PANEL - 1) / PANEL, TAPS = R * S;

static Index rows() { return N * P * Q; }
static Index weight_groups() { return W_GROUP == 0 ? 1 : GROUPS; }

struct Operands {
  const float *input, *weights;
  float* output;
  const float *bias, *scale, *residual;
  float* panels;
};

static Operands bind(void* const* addresses) {
  read_sizes(addresses);
  float* const* at = reinterpret_cast<float* const*>(addresses);
  return {at[0], at[1], at[2], at[3], at[4], at[5], at[6]};
}

/// With a gate, each is followed by the channel that it multiplies.
static Index stored_channel(Index k) { return HAS_GATE ? k % 2 * (K / 2) + k / 2 : k; }

static float* panel_at(const Operands& operands, Index group, Index panel) {
  return operands.panels + (group % weight_groups() * PANELS + panel) * TAPS * C * PANEL;
}

/// The input coordinate that a tap reads for an output coordinate, or -1.
static Index source_of(Index output, Index tap, Index stride, Index dilation, Index pad,
                       Index size) {
  Index at = output * stride - pad + tap * dilation;
  if (TRANSPOSED) {
    at = output + pad - tap * dilation;
    at = at % stride == 0 ? at / stride : -1;
  }
  return at >= 0 && at < size ? at : -1;
}

static void multiply(const Operands& operands, Index group, Index panel, Index first_row,
                     Vector (&result)[TILE_ROWS][TILE_VECTORS]) {
  static const float zero = 0;
  Vector sums[TILE_ROWS][TILE_VECTORS] = {};
  const Vector* weights = reinterpret_cast<const Vector*>(panel_at(operands, group, panel));
  for (Index tap = 0; tap < TAPS; ++tap) {
    // A position in the padding reads one zero again and again: its mask clears the offset.
    const float* inputs[TILE_ROWS];
    Index masks[TILE_ROWS];
    for (Index i = 0; i < TILE_ROWS; ++i) {
      const Index row = first_row + i;
      const Index y = source_of(row / Q % P, tap / S, STRIDE_Y, DILATION_Y, PAD_Y, H);
      const Index x = source_of(row % Q, tap % S, STRIDE_X, DILATION_X, PAD_X, W);
      masks[i] = row < rows() && y >= 0 && x >= 0 ? -1 : 0;
      const Index offset = group * X_GROUP + row / (P * Q) * X_IMAGE + (y * W + x) * X_PIXEL;
      inputs[i] = masks[i] ? operands.input + offset : &zero;
    }
    for (Index c = 0; c < C; ++c, weights += TILE_VECTORS) {
#pragma GCC unroll 16
      for (Index i = 0; i < TILE_ROWS; ++i) {
        const float input = inputs[i][c * X_CHANNEL & masks[i]];
#pragma GCC unroll 16
        for (Index j = 0; j < TILE_VECTORS; ++j) sums[i][j] += input * weights[j];
      }
    }
  }
  __builtin_memcpy(result, sums, sizeof sums);
}

static void compute_tile(const Operands& operands, Index group, Index panel, Index first_row) {
  Vector sums[TILE_ROWS][TILE_VECTORS];
  multiply(operands, group, panel, first_row, sums);
  const Index end = first_row + TILE_ROWS < rows() ? first_row + TILE_ROWS : rows();
#pragma GCC unroll 1
  for (Index row = first_row; row < end; ++row) {
    const Index image = row / (P * Q), pixel = row % (P * Q), first = panel * PANEL;
    const float* row_sums = reinterpret_cast<const float*>(sums[row - first_row]);
    const Index last = first + PANEL < K ? first + PANEL : K;
    for (Index i = first; i < last; i += HAS_GATE ? 2 : 1) {
      const Index k = stored_channel(i);
      float value =
          apply_steps(row_sums[i - first], operands, group * CHANNELS_PER_GROUP + k,
                      group * Z_GROUP + image * Z_IMAGE + pixel * Z_PIXEL + k * Z_CHANNEL);
      if (HAS_GATE) value *= row_sums[i - first + 1] + (HAS_BIAS ? operands.bias[K / 2 + k] : 0);
      operands.output[group * Y_GROUP + image * Y_IMAGE + pixel * Y_PIXEL + k * Y_CHANNEL] = value;
    }
  }
}

extern "C" void hone_pack(void* const* addresses) {
  const Operands operands = bind(addresses);
  for (Index group = 0; group < weight_groups(); ++group) {
    for (Index k = 0; k < PANELS * PANEL; ++k) {
      float* column = panel_at(operands, group, k / PANEL) + k % PANEL;
      for (Index term = 0; term < TAPS * C; ++term) {
        const Index from = group * W_GROUP + stored_channel(k) * W_IMAGE + term / C * W_PIXEL +
                           term % C * W_CHANNEL;
        column[term * PANEL] = k < K ? operands.weights[from] : 0;
      }
    }
  }
}

extern "C" void hone_cpu(void* const* addresses) {
  const Operands operands = bind(addresses);
  // A band of rows stays in the cache while each panel passes over it.
  constexpr Index BAND_ROWS = BAND_TILES * TILE_ROWS;
  for (Index group = 0; group < GROUPS; ++group) {
    for (Index band = 0; band < rows(); band += BAND_ROWS) {
      for (Index panel = 0; panel < PANELS; ++panel) {
        for (Index row = band; row < band + BAND_ROWS && row < rows(); row += TILE_ROWS) {
          compute_tile(operands, group, panel, row);
        }
      }
    }
  }
}
