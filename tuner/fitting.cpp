#include "tuner/fitting.h"

#include <Eigen/Cholesky>
#include <cmath>
#include <numeric>

namespace hone::tuner {
namespace {

using Eigen::ArrayXd;
using Eigen::MatrixXd;
using Eigen::VectorXd;

/// The prior's median for the weights' sum and for the noise, and its deviation in their logs.
constexpr double kUsualTotalWeight = 3, kUsualNoise = 0.01, kPriorDeviation = 1.25;
constexpr double kLeastNoise = 1e-3;
constexpr int kFittingSteps = 12;

VectorXd column_of(std::span<const float> values) {
  return Eigen::Map<const Eigen::VectorXf>(values.data(), std::ssize(values)).cast<double>();
}

/// The slope of the log likelihood along the log of each weight, and last of the noise.
ArrayXd likelihood_slopes(const MatrixXd& features, const VectorXd& values, const ArrayXd& logs) {
  const Eigen::Index count = features.cols(), width = features.rows();
  const ArrayXd weights = logs.head(width).exp();
  const double noise = std::exp(logs[width]);
  MatrixXd covariance(count, count);
  for (Eigen::Index a = 0; a < count; ++a) {
    covariance(a, a) = 1 + noise + kLeastNoise;
    for (Eigen::Index b = a + 1; b < count; ++b) {
      covariance(b, a) =
          std::exp(-((features.col(a) - features.col(b)).array().abs() * weights).sum());
    }
  }
  const MatrixXd inverse = covariance.llt().solve(MatrixXd::Identity(count, count));
  const VectorXd solved = inverse.lazyProduct(values);
  const double scale = std::max(solved.dot(values) / static_cast<double>(count), 1e-6);
  ArrayXd slopes = ArrayXd::Zero(width + 1);
  for (Eigen::Index a = 0; a < count; ++a) {
    slopes[width] += 0.5 * noise * (solved[a] * solved[a] / scale - inverse(a, a));
    for (Eigen::Index b = a + 1; b < count; ++b) {
      const double pull = (solved[a] * solved[b] / scale - inverse(b, a)) * covariance(b, a);
      slopes.head(width) -= pull * weights * (features.col(a) - features.col(b)).array().abs();
    }
  }
  return slopes;
}

float nearness(const FeatureRow& a, const FeatureRow& b) {
  float sum = 1;
  for (size_t i = 0; i < a.size(); ++i) sum += 1 - std::abs(a[i] - b[i]);
  return sum;
}

}  // namespace

Relevance fit_relevance(std::span<const FeatureRow> rows, std::span<const float> values,
                        const Relevance& earlier) {
  const Eigen::Index width = std::ssize(rows.front());
  MatrixXd features(width, std::ssize(rows));
  for (Eigen::Index i = 0; i < features.cols(); ++i) features.col(i) = column_of(rows[i]);
  ArrayXd usual =
      ArrayXd::Constant(width + 1, std::log(kUsualTotalWeight / static_cast<double>(width + 1)));
  usual[width] = std::log(kUsualNoise);
  ArrayXd logs = usual;
  if (std::ssize(earlier.weights) == width) {
    logs.head(width) = column_of(earlier.weights).array().log();
    logs[width] = std::log(earlier.noise);
  }
  // Each step grows while its slope keeps its sign, and halves when that turns.
  ArrayXd steps = ArrayXd::Constant(width + 1, 0.25), last = ArrayXd::Zero(width + 1);
  for (int round = 0; round < kFittingSteps; ++round) {
    const ArrayXd slopes = likelihood_slopes(features, column_of(values), logs) -
                           (logs - usual) / (kPriorDeviation * kPriorDeviation);
    for (Eigen::Index i = 0; i <= width; ++i) {
      steps[i] = slopes[i] * last[i] < 0 ? steps[i] / 2 : std::min(steps[i] * 1.2, 0.5);
      logs[i] += std::copysign(steps[i], slopes[i]);
    }
    last = slopes;
  }
  Relevance relevance{.noise = static_cast<float>(std::exp(logs[width]) + kLeastNoise)};
  for (Eigen::Index i = 0; i < width; ++i)
    relevance.weights.push_back(static_cast<float>(std::exp(logs[i])));
  return relevance;
}

AdditiveFit::AdditiveFit(std::vector<FeatureRow> rows, std::span<const float> values)
    : rows_(std::move(rows)), mean_(static_cast<float>(column_of(values).mean())) {
  constexpr double kRidge = 0.1;
  const Eigen::Index count = std::ssize(rows_);
  MatrixXd products = kRidge * MatrixXd::Identity(count, count);
  for (Eigen::Index a = 0; a < count; ++a) {
    for (Eigen::Index b = a; b < count; ++b) products(b, a) += nearness(rows_[a], rows_[b]);
  }
  const MatrixXd apart = column_of(values).array() - mean_;
  const MatrixXd shares = products.llt().solve(apart);
  for (Eigen::Index i = 0; i < count; ++i) shares_.push_back(static_cast<float>(shares(i, 0)));
}

float AdditiveFit::operator()(const FeatureRow& row) const {
  float sum = mean_;
  for (size_t i = 0; i < rows_.size(); ++i) sum += shares_[i] * nearness(rows_[i], row);
  return sum;
}

}  // namespace hone::tuner
