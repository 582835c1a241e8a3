// What is known of a config whose template has no estimate: its knobs, its launch, and what the
// compiler reports. For one that has not been compiled, that report is predicted from the others'.
#pragma once

#include "tuner/fitting.h"
#include "tuner/trial_log.h"

namespace hone::tuner {

class KnobFeatures {
 public:
  /// Learns from the `tried` points of the family, and scales each feature to run from about 0 to
  /// 1 over them and the `others`.
  KnobFeatures(const SearchSpace& space, const TrialLog& log, std::span<const Point> tried,
               std::span<const Point> others);

  FeatureRow operator()(Point point) const;

 private:
  FeatureRow ranks(Point point) const;
  FeatureRow unscaled(Point point) const;
  void append_report(Point point, FeatureRow& row) const;

  const SearchSpace& space_;
  const TrialLog& log_;
  const std::vector<Knob>& knobs_;
  std::vector<AdditiveFit> report_;  ///< Registers, local and shared bytes; or none.
  struct Scale {
    size_t feature;
    float factor;
  };
  std::vector<Scale> scales_;  ///< Of the features that vary, less those that repeat another.
};

}  // namespace hone::tuner
