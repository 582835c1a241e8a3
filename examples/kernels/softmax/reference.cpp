// The right answer, written as plainly as can be. It runs once, on the host.
#include <cmath>

extern "C" void reference(const float* x, float* y) {
  for (int row = 0; row < rows; ++row, x += columns, y += columns) {
    double sum = 0;
    for (int i = 0; i < columns; ++i) sum += std::exp(double{x[i]});
    for (int i = 0; i < columns; ++i) y[i] = static_cast<float>(std::exp(double{x[i]}) / sum);
  }
}
