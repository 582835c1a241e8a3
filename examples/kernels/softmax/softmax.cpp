// The softmax of each row. `rows` and `columns` are constants, and the knobs are macros.
#include <cmath>

static float peak_of(const float* row) {
  float peaks[LANES];
  for (int lane = 0; lane < LANES; ++lane) peaks[lane] = row[lane];
  int i = LANES;
  for (; i + LANES <= columns; i += LANES) {
    for (int lane = 0; lane < LANES; ++lane) {
      peaks[lane] = row[i + lane] > peaks[lane] ? row[i + lane] : peaks[lane];
    }
  }
  float peak = -INFINITY;
  for (const float each : peaks) peak = std::fmax(peak, each);
  for (; i < columns; ++i) peak = std::fmax(peak, row[i]);
  return peak;
}

extern "C" void softmax(const float* x, float* y) {
  for (int row = 0; row < rows; ++row, x += columns, y += columns) {
    const float peak = peak_of(x);
    float sum = 0;
    for (int i = 0; i < columns; ++i) sum += y[i] = std::exp(x[i] - peak);
    for (int i = 0; i < columns; ++i) y[i] = RECIPROCAL ? y[i] * (1 / sum) : y[i] / sum;
  }
}
