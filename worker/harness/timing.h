// How long to time a kernel, and what its samples say.
#pragma once

#include <vector>

#include "workload/trial.h"

namespace hone {

inline constexpr int kMaxLaunchesPerSample = 10000;

struct TimingPlan {
  int launches = 1;  ///< In one sample.
  int samples = 1;
};

// `rough_us` is the time of one launch on its own; `leader_us` is the best time known, or 0.

/// Whether it cannot lead.
bool is_behind(double rough_us, double leader_us);
/// The same, even if that was its very first launch, with nothing in the caches.
bool is_far_behind(double rough_us, double leader_us);

TimingPlan plan_search_timing(double rough_us, double leader_us, const TimingOptions& options);
TimingPlan plan_final_timing(double rough_us, const TimingOptions& options);

struct SampleSummary {
  double median = 0;  ///< Positive.
  double spread = 0;  ///< The interquartile range over the median.
};

/// Needs at least one sample.
SampleSummary summarise(std::vector<double> samples);

}  // namespace hone
