// How alike the errors of a cost model's predictions are, for templates that have estimates.
#pragma once

#include <array>

#include "tuner/gaussian_process.h"

namespace hone::tuner {

class EstimateCovariance final : public Covariance {
 public:
  explicit EstimateCovariance(const SearchSpace& space);

  void add(Point point) override { places_.push_back(place_of(point)); }
  float operator()(size_t a, size_t b) const override { return between(places_[a], places_[b]); }
  float noise() const override { return 0.0004F; }

 private:
  /// Where a config lies, as the covariance sees it.
  struct Place {
    int family = 0;
    float estimate = 0;          ///< Log of the analytic time over the space's least.
    std::array<float, 8> shape;  ///< Logs of figures that mean the same in every family.
    std::vector<float> knobs;    ///< From 0 to 1.
  };

  Place place_of(Point point) const;
  static float between(const Place& a, const Place& b);

  const SearchSpace& space_;
  double least_estimate_us_;
  std::vector<Place> places_;
};

}  // namespace hone::tuner
