// A Gaussian process over the configs of one space.
//
// Knowing where trials were started is enough to shrink the variance, so a trial that has no result
// yet already keeps further proposals away from itself.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "tuner/search_space.h"

namespace hone::tuner {

class Covariance {
 public:
  virtual ~Covariance() = default;

  /// Points go by the order in which they were added.
  virtual void add(Point point) = 0;
  virtual float operator()(size_t a, size_t b) const = 0;
  /// The variance of one measurement.
  virtual float noise() const = 0;
};

/// How far below 0 a normal value is expected to be, counting none above.
float expected_improvement(float mean, float deviation);

class GaussianProcess {
 public:
  explicit GaussianProcess(std::unique_ptr<Covariance> covariance)
      : covariance_(std::move(covariance)) {}

  /// Keeps a posterior for this point from now on.
  void track(Point point);
  /// Tracks the point, and adds it to the observed ones.
  void observe(Point point);

  const std::vector<Point>& tracked() const { return tracked_; }
  const std::vector<Point>& observed() const { return observed_; }

  /// For each tracked point.
  struct Posterior {
    std::vector<float> mean;
    std::vector<float> deviation;
  };
  /// Takes a value for each observed point, or nothing where it is not known yet.
  Posterior posterior(std::span<const std::optional<float>> values) const;

 private:
  std::unique_ptr<Covariance> covariance_;
  std::vector<Point> tracked_;
  std::vector<Point> observed_;
  std::vector<int> slots_;  ///< For each point, its index in tracked_, or -1.
  std::vector<float> variances_;
  // With L the Cholesky factor of the observed points' covariance: L's diagonal, and for each
  // observed point a row of L^-1 K(observed, tracked). The rest of L is among those rows.
  std::vector<float> diagonal_;
  std::vector<std::vector<float>> basis_;
};

}  // namespace hone::tuner
