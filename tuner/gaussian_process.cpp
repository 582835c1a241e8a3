#include "tuner/gaussian_process.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

namespace hone::tuner {
namespace {

/// The covariance counts as this many trials when its scale is fitted.
constexpr float kScalePriorTrials = 8;
/// The rows are most of a search's memory, so they grow by this and do not double.
constexpr size_t kRowGrowth = 256;

/// Works in blocks of a fixed size, which compilers vectorise at -O2.
void add_scaled(std::vector<float>& sum, float factor, const std::vector<float>& row) {
  constexpr size_t kBlock = 8;
  float* target = sum.data();
  const float* source = row.data();
  const size_t size = sum.size();
  size_t i = 0;
  for (; i + kBlock <= size; i += kBlock) {
    std::array<float, kBlock> block;
    for (size_t j = 0; j < kBlock; ++j) block[j] = source[i + j];
    for (size_t j = 0; j < kBlock; ++j) target[i + j] += factor * block[j];
  }
  for (; i < size; ++i) target[i] += factor * source[i];
}

}  // namespace

float expected_improvement(float mean, float deviation) {
  const float z = -mean / deviation;
  const float below = 0.5F * std::erfc(-z / std::numbers::sqrt2_v<float>);
  const float density = std::exp(-0.5F * z * z) / std::sqrt(2 * std::numbers::pi_v<float>);
  return deviation * (z * below + density);
}

void GaussianProcess::track(Point point) {
  if (point >= std::ssize(slots_)) slots_.resize(point + 1, -1);
  if (slots_[point] >= 0) return;
  slots_[point] = static_cast<int>(tracked_.size());
  tracked_.push_back(point);
  const int own = slots_[point];
  covariance_->add(point);
  float variance = (*covariance_)(own, own);
  for (size_t i = 0; i < observed_.size(); ++i) {
    const int slot = slots_[observed_[i]];
    float value = (*covariance_)(slot, own);
    for (size_t j = 0; j < i; ++j) value -= basis_[j][slot] * basis_[j].back();
    value /= diagonal_[i];
    if (basis_[i].size() == basis_[i].capacity()) basis_[i].reserve(tracked_.size() + kRowGrowth);
    basis_[i].push_back(value);
    variance -= value * value;
  }
  variances_.push_back(variance);
}

void GaussianProcess::observe(Point point) {
  track(point);
  const int slot = slots_[point];
  std::vector<float> row(tracked_.size());
  for (size_t i = 0; i < row.size(); ++i) row[i] = (*covariance_)(slot, i);
  for (const std::vector<float>& earlier : basis_) add_scaled(row, -earlier[slot], earlier);
  const float pivot = std::sqrt(std::max(variances_[slot], 0.0F) + covariance_->noise());
  for (size_t i = 0; i < row.size(); ++i) {
    row[i] /= pivot;
    variances_[i] -= row[i] * row[i];
  }
  observed_.push_back(point);
  diagonal_.push_back(pivot);
  basis_.push_back(std::move(row));
}

GaussianProcess::Posterior GaussianProcess::posterior(
    std::span<const std::optional<float>> values) const {
  Posterior posterior{std::vector<float>(tracked_.size()), std::vector<float>(tracked_.size())};
  float squares = kScalePriorTrials;
  float count = kScalePriorTrials;
  for (size_t i = 0; i < observed_.size(); ++i) {
    const std::optional<float> value = values[i];
    if (!value) continue;  // Taken to be just what is expected.
    const float residual = (*value - posterior.mean[slots_[observed_[i]]]) / diagonal_[i];
    add_scaled(posterior.mean, residual, basis_[i]);
    squares += residual * residual;
    ++count;
  }
  const float scale = squares / count;
  for (size_t i = 0; i < tracked_.size(); ++i) {
    posterior.deviation[i] =
        std::sqrt(scale * (std::max(variances_[i], 0.0F) + covariance_->noise()));
  }
  return posterior;
}

}  // namespace hone::tuner
