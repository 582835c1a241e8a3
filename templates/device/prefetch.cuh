// A hint at weights that a later kernel will read. Layers of a small batch leave the device's
// memory idle most of the time, and then wait for it; this has the L2 cache hold their weights by
// then.

/// The addresses from `first` to `end`, which are multiples of 16. With no hint they are equal.
struct Upcoming {
  i64 first, end;

  /// For one thread of each block, which asks for the block's share.
  HONE_INLINE void prefetch() const {
#if HONE_ARCH >= 900
    constexpr int PIECE_BYTES = 8192;
#pragma unroll 1
    for (i64 at = first + blockIdx.x * i64(PIECE_BYTES); at < end;
         at += gridDim.x * i64(PIECE_BYTES)) {
      asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(at),
                   "r"(u32(least(end - at, PIECE_BYTES))));
    }
#endif
  }
};
