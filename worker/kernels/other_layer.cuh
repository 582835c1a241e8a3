// Stands for the layers that run between two calls of a kernel in a model. It runs through more
// code than the instruction caches hold, and then lets the next kernel start while it is busy for
// about as long as a short layer is.
constexpr int kWarps = 8;

__device__ float never_written;  // Which the compiler cannot know.

// One statement of 1,280 instructions compiles in a third of the time that a loop of them takes.
#define HONE_TIMES_4(text) text text text text
#define HONE_TIMES_256(text) HONE_TIMES_4(HONE_TIMES_4(HONE_TIMES_4(HONE_TIMES_4(text))))
#define HONE_TIMES_1280(text) HONE_TIMES_256(text text text text text)

template <int kWarp>
__device__ __noinline__ float run_through_code(float x) {
  asm volatile(HONE_TIMES_1280("fma.rn.f32 %0, %0, %1, %1;") : "+f"(x) : "f"(x + kWarp));
  return x;
}

template <int kWarp = 0>
__device__ inline float run_warps_own_code(float x) {
  if constexpr (kWarp + 1 < kWarps) {
    if (threadIdx.x / 32 != kWarp) return run_warps_own_code<kWarp + 1>(x);
  }
  return run_through_code<kWarp>(x);
}

__device__ inline void wait_until(long long cycle) {
  while (clock64() < cycle) {
  }
}

/// The code's own time depends on what ran before, so it is padded to `code_cycles`.
extern "C" __global__ void __launch_bounds__(32 * kWarps, 4)
    hone_other_layer(long long code_cycles, long long busy_cycles) {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
  const long long start = clock64();
  const float value = run_warps_own_code(threadIdx.x);
  if (busy_cycles < 0) never_written = value;
  __syncthreads();
  wait_until(start + code_cycles);
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.launch_dependents;");
#endif
  wait_until(clock64() + busy_cycles);
}
