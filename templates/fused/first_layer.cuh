/// What the first of two layers has for one channel.
struct Terms {
  float bias, scale;

  static HONE_INLINE Terms load(const float* biases, const float* scales, int channel) {
    return {HAS_BIAS ? biases[channel] : 0, HAS_SCALE ? scales[channel] : 0};
  }
  HONE_INLINE float finish(float sum) const { return apply_steps(sum, *this, 0); }
};
