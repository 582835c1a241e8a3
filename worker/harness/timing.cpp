#include "worker/harness/timing.h"

#include <algorithm>

#include "runtime/timing.h"

namespace hone {
namespace {

/// Starting a graph costs a few microseconds, which many launches share. A search needs only the
/// order of its candidates.
constexpr int kSearchLaunches = 20, kFinalLaunches = 40;
/// A launch on its own takes up to this much longer than one of many.
constexpr double kLoneLaunchUs = 8;
/// Cold caches and cold code add up to this much more to the first.
constexpr double kFirstLaunchUs = 40;
constexpr double kLongKernelUs = 500;

TimingPlan with_options(TimingPlan plan, double rough_us, const TimingOptions& options) {
  if (options.min_repeat_ms > 0) {
    const double least_call_us = std::max(rough_us - kLoneLaunchUs, rough_us / 4);
    plan.launches =
        launches_to_fill(options.min_repeat_ms * 1e3, least_call_us, kMaxLaunchesPerSample);
  }
  if (options.repeat > 0) plan.samples = std::min(options.repeat, kMaxSamples);
  return plan;
}

}  // namespace

bool is_far_behind(double rough_us, double leader_us) {
  return is_behind(rough_us - kFirstLaunchUs, leader_us);
}

bool is_behind(double rough_us, double leader_us) {
  return leader_us > 0 && rough_us > 1.3 * leader_us + kLoneLaunchUs;
}

TimingPlan plan_search_timing(double rough_us, double leader_us, const TimingOptions& options) {
  if (leader_us > 0 && rough_us > 2 * leader_us + kLoneLaunchUs) {
    return {launches_to_fill(150, rough_us, kSearchLaunches), 3};
  }
  const int launches = launches_to_fill(400, rough_us, kSearchLaunches);
  return with_options({launches, rough_us < kLongKernelUs ? 5 : 3}, rough_us, options);
}

TimingPlan plan_final_timing(double rough_us, const TimingOptions& options) {
  const int launches = launches_to_fill(500, rough_us, kFinalLaunches);
  return with_options({launches, rough_us < kLongKernelUs ? 9 : 5}, rough_us, options);
}

}  // namespace hone
