// One step of a star stencil. A thread takes TILE_Y rows in a run, in each of TILE_X columns that
// lie a block apart. With STAGED, the block first copies its patch to shared memory.
constexpr int kPitch = width + 2 * radius;
constexpr int kPatchWidth = BLOCK_X * TILE_X + 2 * radius;
constexpr int kPatchHeight = BLOCK_Y * TILE_Y + 2 * radius;

extern "C" __global__ void __launch_bounds__(BLOCK_X* BLOCK_Y)
    stencil(const float* __restrict__ field, float* __restrict__ next, float rate) {
  const int left = blockIdx.x * BLOCK_X * TILE_X, top = blockIdx.y * BLOCK_Y * TILE_Y;
  field += top * static_cast<long long>(kPitch) + left;
  next += top * static_cast<long long>(width) + left;

#if STAGED
  __shared__ float patch[kPatchHeight][kPatchWidth];
  for (int y = threadIdx.y; y < kPatchHeight && top + y < height + 2 * radius; y += BLOCK_Y) {
    for (int x = threadIdx.x; x < kPatchWidth && left + x < kPitch; x += BLOCK_X) {
      patch[y][x] = field[y * kPitch + x];
    }
  }
  __syncthreads();
  const auto at = [&](int y, int x) { return patch[y + radius][x + radius]; };
#else
  const auto at = [&](int y, int x) { return field[(y + radius) * kPitch + x + radius]; };
#endif

#pragma unroll
  for (int column = 0; column < TILE_X; ++column) {
#pragma unroll
    for (int row = 0; row < TILE_Y; ++row) {
      const int x = threadIdx.x + column * BLOCK_X, y = threadIdx.y * TILE_Y + row;
      if (left + x >= width || top + y >= height) break;
      float pull = 0;
#pragma unroll
      for (int d = 1; d <= radius; ++d) {
        pull += (at(y - d, x) + at(y + d, x) + at(y, x - d) + at(y, x + d)) * (1.0F / d);
      }
      next[y * width + x] = at(y, x) + rate * pull;
    }
  }
}
