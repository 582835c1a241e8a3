// Copies the input, or the weights, to [image][pixel][group][channel] with rows of ROW_CHUNKS times
// 16 bytes, padded with zeros. With PARTS == 2, each f32 becomes two tf32 parts in two such copies.
extern "C" __global__ void __launch_bounds__(THREADS) HONE_KERNEL(HONE_PARAMETERS) {
  constexpr int CHUNK_TERMS = 16 / sizeof(Input);
  constexpr bool CHANNELS_TOUCH = OF_WEIGHTS ? W_CHANNEL == 1 : X_CHANNELS_TOUCH;
  const Index pixels = OF_WEIGHTS ? R * S : H * W, images = OF_WEIGHTS ? K : N;
  const Index channel_stride = OF_WEIGHTS ? W_CHANNEL : X_CHANNEL;
  using Chunk = Pack<Input, CHUNK_TERMS>;
  const Operands operands(HONE_ARGUMENTS);

  // Neighbouring threads read neighbours in memory, but two of them always fill a 32-byte sector.
  constexpr Index SIDE_BY_SIDE = CHANNELS_TOUCH ? ROW_CHUNKS : 2 - ROW_CHUNKS % 2;
  Index rest = Index(blockIdx.x) * THREADS + threadIdx.x;
  Index chunk = take_digit(rest, SIDE_BY_SIDE);
  const Index pixel = take_digit(rest, pixels), image = take_digit(rest, images);
  chunk += take_digit(rest, ROW_CHUNKS / SIDE_BY_SIDE) * SIDE_BY_SIDE;
  const Index group = rest;
  wait_for_predecessor();
  if constexpr (EACH_CALL) release_successor();
  if (group >= least(COPIED_GROUPS, GROUPS)) return;

  const Index first = chunk * CHUNK_TERMS;
  const Input* const from = OF_WEIGHTS
                                ? reinterpret_cast<const Input*>(operands.weights) +
                                      weight_offset(group, image, pixel, first)
                                : operands.input + input_offset(group, image, 0, pixel, first);
  Chunk values = Chunk::filled(0);
#pragma unroll
  for (int i = 0; i < CHUNK_TERMS; ++i) {
    values.insert(i, Pack<Input, 1>::load_or(first + i < C, from + i * channel_stride));
  }

  const i64 row = (i64(image) * pixels + pixel) * COPIED_GROUPS + group;
  char* const to = (EACH_CALL ? workspace : packed) + TO_OFFSET + (row * ROW_CHUNKS + chunk) * 16;
  if constexpr (PARTS == 2) {
    Chunk low;
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      low.words[i] = tf32_low(values.words[i]);
      values.words[i] = tf32_high(values.words[i]);
    }
    low.store(to + i64(images) * pixels * COPIED_GROUPS * ROW_CHUNKS * 16);
  }
  values.store(to);
}
