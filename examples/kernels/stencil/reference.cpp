extern "C" void reference(const float* field, float* next, float rate) {
  const auto at = [&](long y, long x) -> double {
    return field[(y + radius) * (width + 2 * radius) + x + radius];
  };
  for (long y = 0; y < height; ++y) {
    for (long x = 0; x < width; ++x) {
      double pull = 0;
      for (int d = 1; d <= radius; ++d) {
        pull += (at(y - d, x) + at(y + d, x) + at(y, x - d) + at(y, x + d)) / d;
      }
      next[y * width + x] = static_cast<float>(at(y, x) + rate * pull);
    }
  }
}
