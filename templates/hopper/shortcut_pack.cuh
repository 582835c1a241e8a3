// Packs the sum of both layers' biases, and then their weights as lines of JOINT_TERMS. A line has
// the layer's own first, and the shortcut's from OWN_TERMS on. Zeros fill each part's last chunk.
extern "C" __global__ void __launch_bounds__(THREADS) HONE_KERNEL(HONE_PARAMETERS) {
  constexpr int PIECE = 16 / sizeof(Weight);
  using Piece = Pack<Weight, PIECE>;
  i64 channel = i64(blockIdx.x) * THREADS + threadIdx.x;
  const int term = channel % (JOINT_TERMS / PIECE) * PIECE;
  channel /= JOINT_TERMS / PIECE;
  wait_for_predecessor();
  if (channel >= K) return;
  if (term == 0) {
    reinterpret_cast<float*>(packed)[channel] =
        (bias ? bias[channel] : 0) + (first_bias ? first_bias[channel] : 0);
  }
  const bool is_own = term < OWN_TERMS;
  const Weight* const from = is_own ? reinterpret_cast<const Weight*>(weights) + channel * C + term
                                    : first_weights + channel * SHORTCUT_C + (term - OWN_TERMS);
  Piece::load_or(term < (is_own ? C : OWN_TERMS + SHORTCUT_C), from)
      .store(packed + TO_OFFSET + (channel * JOINT_TERMS + term) * sizeof(Weight));
}
