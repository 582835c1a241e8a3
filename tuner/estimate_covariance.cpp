#include "tuner/estimate_covariance.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace hone::tuner {
namespace {

// Variances of the parts of a prediction's error, in squared log time.
constexpr float kOffsetVariance = 1;        // Shared by all configs.
constexpr float kSlopeVariance = 0.02F;     // Along the analytic estimate.
constexpr float kFamilyVariance = 0.01F;    // Shared by a family.
constexpr float kShapeVariance = 0.01F;     // Shared by like launch shapes, across families.
constexpr float kKnobVariance = 0.01F;      // Each knob's own effect, summed.
constexpr float kTogetherVariance = 0.01F;  // What knobs do together.

constexpr float kShapeDecay = 0.25F;
constexpr float kKnobDecay = 0.5F;
float log_of(double figure) { return static_cast<float>(std::log(std::max(figure, 1.0))); }

}  // namespace

EstimateCovariance::EstimateCovariance(const SearchSpace& space)
    : space_(space), least_estimate_us_(std::numeric_limits<double>::infinity()) {
  for (Point point = 0; point < space.size(); ++point) {
    least_estimate_us_ = std::min(least_estimate_us_, space.estimate(point).latency_us);
  }
}

EstimateCovariance::Place EstimateCovariance::place_of(Point point) const {
  const Estimate& estimate = space_.estimate(point);
  Place place{.family = space_.family_of(point),
              .estimate = std::min(log_of(estimate.latency_us / least_estimate_us_), 1.5F),
              .shape = {log_of(estimate.tile_m), log_of(estimate.tile_n), log_of(estimate.blocks),
                        log_of(estimate.split), log_of(estimate.threads), log_of(estimate.steps),
                        log_of(estimate.stages), log_of(estimate.resident_blocks)}};
  const std::vector<Knob>& knobs = space_.families()[place.family].knobs;
  const Levels levels = space_.levels(point);
  for (size_t i = 0; i < levels.size(); ++i) {
    const auto last = static_cast<float>(knobs[i].values.size() - 1);
    if (last > 0) place.knobs.push_back(static_cast<float>(levels[i]) / last);
  }
  return place;
}

float EstimateCovariance::between(const Place& a, const Place& b) {
  float shape_distance = 0;
  for (size_t i = 0; i < a.shape.size(); ++i) shape_distance += std::abs(a.shape[i] - b.shape[i]);
  const float shared = kOffsetVariance + kSlopeVariance * a.estimate * b.estimate +
                       kShapeVariance * std::exp(-kShapeDecay * shape_distance);
  if (a.family != b.family) return shared;

  float knob_distance = 0;  // Each knob adds 0 when equal, and up to 1.
  for (size_t i = 0; i < a.knobs.size(); ++i) {
    const float apart = std::abs(a.knobs[i] - b.knobs[i]);
    knob_distance += apart == 0 ? 0 : 0.3F + 0.7F * apart;
  }
  const auto count = static_cast<float>(std::max<size_t>(a.knobs.size(), 1));
  return shared + kFamilyVariance + kKnobVariance * (1 - knob_distance / count) +
         kTogetherVariance * std::exp(-kKnobDecay * knob_distance);
}

}  // namespace hone::tuner
