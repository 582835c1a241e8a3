// A direct convolution, channels last. A thread sums TILE_P pixels by TILE_K channels, and the
// block stages DEPTH terms of each sum at a time. The other capitals are the layer's constants.
constexpr int kThreads = THREADS_K * THREADS_P;
constexpr int kBlockPixels = THREADS_P * TILE_P, kBlockChannels = THREADS_K * TILE_K;
constexpr int kPixels = N * OUT_H * OUT_W, kTerms = R * S * C;

__device__ float input_term(const float* __restrict__ input, int pixel, int term) {
  const int y = pixel / OUT_W % OUT_H * STRIDE_H - PAD_TOP + term / (S * C) * DILATION_H;
  const int x = pixel % OUT_W * STRIDE_W - PAD_LEFT + term / C % S * DILATION_W;
  if (pixel >= kPixels || term >= kTerms || y < 0 || y >= H || x < 0 || x >= W) return 0;
  return input[((pixel / (OUT_H * OUT_W) * H + y) * W + x) * INPUT_PITCH + term % C];
}

extern "C" __global__ void __launch_bounds__(kThreads)
    direct_conv(const float* __restrict__ input, const float* __restrict__ weights,
                float* __restrict__ output, const float* __restrict__ bias) {
  __shared__ float inputs[DEPTH][kBlockPixels + 1], filters[DEPTH][kBlockChannels + 1];
  const int first_pixel = blockIdx.x * kBlockPixels, first_channel = blockIdx.y * kBlockChannels;
  const int own_pixel = threadIdx.y, own_channel = threadIdx.x;
  const int thread = own_pixel * THREADS_K + own_channel;
  float sums[TILE_P][TILE_K] = {};

  for (int start = 0; start < kTerms; start += DEPTH) {
    const int lane = thread % DEPTH, term = start + lane;
    for (int p = thread / DEPTH; p < kBlockPixels; p += kThreads / DEPTH) {
      inputs[lane][p] = input_term(input, first_pixel + p, term);
    }
    for (int k = thread / DEPTH; k < kBlockChannels; k += kThreads / DEPTH) {
      const bool exists = first_channel + k < K && term < kTerms;
      filters[lane][k] = exists ? weights[(first_channel + k) * kTerms + term] : 0;
    }
    __syncthreads();
#pragma unroll 8
    for (int d = 0; d < DEPTH; ++d) {
#pragma unroll
      for (int i = 0; i < TILE_P * TILE_K; ++i) {
        const int p = i / TILE_K, k = i % TILE_K;
        sums[p][k] +=
            inputs[d][own_pixel + p * THREADS_P] * filters[d][own_channel + k * THREADS_K];
      }
    }
    __syncthreads();
  }

#pragma unroll
  for (int i = 0; i < TILE_P * TILE_K; ++i) {
    const long long pixel = first_pixel + own_pixel + i / TILE_K * THREADS_P;
    const int channel = first_channel + own_channel + i % TILE_K * THREADS_K;
    if (pixel >= kPixels || channel >= K) continue;
    const float value = sums[i / TILE_K][i % TILE_K] + (BIAS ? bias[channel] : 0);
    // Unlike fmaxf, this keeps a NaN.
    const float below_zero = RELU ? 0 : LEAKY_RELU ? SLOPE * value : value;
    output[pixel * OUTPUT_PITCH + channel] = value < 0 ? below_zero : value;
  }
}
