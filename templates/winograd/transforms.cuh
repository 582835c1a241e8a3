// Winograd's F(2x2, 3x3): 16 products for four outputs, where the plain sum takes 36. Each 3x3
// filter and each 4x4 input window becomes 16 values; a batch of 16 matrix products sums them over
// the channels; and each 16 sums become 2x2 outputs. ROLE says which of the three this kernel is.
// An image has TILES_Y x TILES_X of all the TILES of outputs.
using Floats = Pack<float, VECTOR>;

/// Applies a transform of one line to the columns of a square, then to its rows.
template <int FROM, int TO, class Transform>
HONE_INLINE void on_both_axes(const float (&from)[FROM][FROM], float (&to)[TO][TO],
                              const Transform& transform) {
  float half[TO][FROM];
#pragma unroll
  for (int x = 0; x < FROM; ++x) {
    float line[FROM], result[TO];
#pragma unroll
    for (int y = 0; y < FROM; ++y) line[y] = from[y][x];
    transform(line, result);
#pragma unroll
    for (int y = 0; y < TO; ++y) half[y][x] = result[y];
  }
#pragma unroll
  for (int y = 0; y < TO; ++y) transform(half[y], to[y]);
}

/// Reads a FROM x FROM square of vectors, transforms each lane of it, and writes a TO x TO square.
template <int FROM, int TO, class Reader, class Transform, class Writer>
HONE_INLINE void transform_square(const Reader& read, const Transform& transform,
                                  const Writer& write) {
  float from[VECTOR][FROM][FROM], to[VECTOR][TO][TO];
#pragma unroll
  for (int place = 0; place < FROM * FROM; ++place) {
    const Floats values = read(place / FROM, place % FROM);
#pragma unroll
    for (int i = 0; i < VECTOR; ++i) from[i][place / FROM][place % FROM] = values[i];
  }
#pragma unroll
  for (int i = 0; i < VECTOR; ++i) on_both_axes(from[i], to[i], transform);
#pragma unroll
  for (int place = 0; place < TO * TO; ++place) {
    float values[VECTOR];
#pragma unroll
    for (int i = 0; i < VECTOR; ++i) values[i] = to[i][place / TO][place % TO];
    write(place / TO, place % TO, values);
  }
}

/// Element (line, channel) of matrix (y, x), among 16 matrices of `lines` x `channels`.
HONE_INLINE float* element(char* buffer, i64 lines, i64 channels, int y, int x, Index line,
                           Index channel) {
  return reinterpret_cast<float*>(buffer + MATRICES_OFFSET) +
         ((y * 4 + x) * lines + line) * channels + channel;
}

HONE_INLINE Position corner_of(Index tile) {
  const Index x = take_digit(tile, TILES_X) * 2, y = take_digit(tile, TILES_Y) * 2;
  return {tile, y, x, true};
}

HONE_INLINE void transform_filter(const Operands& operands, char* packed, Index k, Index c) {
  transform_square<3, 4>(
      [&](int y, int x) {
        return Floats::load(operands.weights + weight_offset(0, k, y * 3 + x, c));
      },
      [](const float(&g)[3], float(&u)[4]) {
        u[0] = g[0], u[1] = 0.5f * (g[0] + g[2] + g[1]), u[2] = 0.5f * (g[0] + g[2] - g[1]),
        u[3] = g[2];
      },
      [&](int y, int x, const float(&values)[VECTOR]) {
        Floats::of(values).store(element(packed, K, C, y, x, k, c));
      });
}

HONE_INLINE void transform_input(const Operands& operands, char* workspace, Index tile, Index c) {
  const Position corner = corner_of(tile);
  transform_square<4, 4>(
      [&](int dy, int dx) {
        const Index y = corner.y - PAD_Y + dy, x = corner.x - PAD_X + dx;
        return Floats::load_or(within(y, H) && within(x, W),
                               operands.input + input_offset(0, corner.image, y, x, c));
      },
      [](const float(&d)[4], float(&v)[4]) {
        v[0] = d[0] - d[2], v[1] = d[1] + d[2], v[2] = d[2] - d[1], v[3] = d[1] - d[3];
      },
      [&](int y, int x, const float(&values)[VECTOR]) {
        Floats::of(values).store(element(workspace, TILES, C, y, x, tile, c));
      });
}

HONE_INLINE void transform_output(const Operands& operands, char* workspace, Index tile, Index k) {
  const Position corner = corner_of(tile);
  ChannelTerms terms[VECTOR];
  ChannelTerms::load(operands, k, terms);
  transform_square<4, 2>(
      [&](int y, int x) { return Floats::load(element(workspace, TILES, K, y, x, tile, k)); },
      [](const float(&m)[4], float(&o)[2]) {
        o[0] = m[0] + m[1] + m[2], o[1] = m[1] - m[2] - m[3];
      },
      [&](int dy, int dx, const float(&sums)[VECTOR]) {
        const Index y = corner.y + dy, x = corner.x + dx;
        const Position at{corner.image, y, x, y < P && x < Q};
        const auto residual = load_residual<VECTOR>(operands, 0, at, k);
        store_outputs(operands, 0, at, k, finish(operands, sums, terms, residual));
      });
}

extern "C" __global__ void __launch_bounds__(THREADS) HONE_KERNEL(HONE_PARAMETERS) {
  enum { OF_FILTER, OF_INPUT, OF_OUTPUT };
  const Operands operands(HONE_ARGUMENTS);
  Index line = Index(blockIdx.x) * THREADS + threadIdx.x;
  const Index channel = take_digit(line, (ROLE == OF_OUTPUT ? K : C) / VECTOR) * VECTOR;
  if constexpr (ROLE != OF_FILTER) wait_for_predecessor(), release_successor();
  if (line >= (ROLE == OF_FILTER ? K : TILES)) return;
  if constexpr (ROLE == OF_FILTER) transform_filter(operands, packed, line, channel);
  if constexpr (ROLE == OF_INPUT) transform_input(operands, workspace, line, channel);
  if constexpr (ROLE == OF_OUTPUT) transform_output(operands, workspace, line, channel);
}
