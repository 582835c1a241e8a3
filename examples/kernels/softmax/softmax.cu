// The softmax of each row. `rows` and `columns` are constants, and the knobs are macros.
constexpr int kRowThreads = THREADS / ROWS_PER_BLOCK;

/// Over the threads of one row. The whole block must call it.
template <class Combine>
__device__ float combine_row(float value, Combine combine) {
  extern __shared__ float partial[];
  for (int distance = 16; distance > 0; distance /= 2) {
    value = combine(value, __shfl_xor_sync(~0U, value, distance));
  }
  if (kRowThreads == 32) return value;
  __syncthreads();
  partial[threadIdx.x] = value;
  __syncthreads();
  const float* warps = partial + threadIdx.x / kRowThreads * kRowThreads;
  value = warps[0];
  for (int first = 32; first < kRowThreads; first += 32) value = combine(value, warps[first]);
  return value;
}

extern "C" __global__ void softmax(const float* __restrict__ x, float* __restrict__ y) {
  const long long row = blockIdx.x * ROWS_PER_BLOCK + threadIdx.x / kRowThreads;
  const int first = threadIdx.x % kRowThreads, end = row < rows ? columns : 0;
  x += row * columns;
  y += row * columns;

  float peak = -INFINITY;
  for (int i = first; i < end; i += kRowThreads) peak = fmaxf(peak, x[i]);
  peak = combine_row(peak, [](float a, float b) { return fmaxf(a, b); });

  float sum = 0;
  for (int i = first; i < end; i += kRowThreads) sum += __expf(x[i] - peak);
  const float scale = 1 / combine_row(sum, [](float a, float b) { return a + b; });

  for (int i = first; i < end; i += kRowThreads) y[i] = __expf(x[i] - peak) * scale;
}
