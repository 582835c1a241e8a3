#include "engine/executor/timing.h"

#include <algorithm>

namespace hone::engine {
namespace {

// A sample repeats the work to fill the first time, and samples are taken to fill the second.
constexpr double kSampleUs = 2'000, kTimingUs = 200'000;
constexpr int kLeastSamples = 3, kMostSamples = 31, kMostRepeatsInSample = 200;
constexpr int kSamplesForStep = 5;

double once_us(const Queue& queue, const Work& work, int repeats = 1) {
  return queue.sample_us(work, repeats, 1).front();
}

/// The two take turns, so that a drifting clock slows both alike.
double saving_us(const Queue& queue, const Work& whole, const Work& part) {
  const int repeats = launches_to_fill(kSampleUs, once_us(queue, whole), kMostRepeatsInSample);
  std::vector<double> with, without;
  for (int i = 0; i < kSamplesForStep; ++i) {
    with.push_back(once_us(queue, whole, repeats));
    without.push_back(once_us(queue, part, repeats));
  }
  return summarise(with).median - summarise(without).median;
}

}  // namespace

Work recorded(const Queue& queue, const std::vector<Work>& steps) {
  return [recording = std::shared_ptr(queue.record(steps))](void* on) { recording->launch(on); };
}

SampleSummary time_work(const Queue& queue, const Work& work) {
  const double rough_us = once_us(queue, work);
  const int repeats = launches_to_fill(kSampleUs, rough_us, kMostRepeatsInSample);
  const int count = launches_to_fill(kTimingUs, rough_us * repeats, kMostSamples);
  return summarise(queue.sample_us(work, repeats, std::max(count, kLeastSamples)));
}

std::vector<double> time_steps_us(const Queue& queue, const std::vector<Work>& steps) {
  std::vector<double> times;
  const Work whole = recorded(queue, steps);
  for (size_t i = 0; i < steps.size(); ++i) {
    if (!queue.overlaps_steps()) {
      times.push_back(once_us(queue, steps[i]));
      continue;
    }
    std::vector<Work> others = steps;
    others.erase(others.begin() + static_cast<ptrdiff_t>(i));
    times.push_back(saving_us(queue, whole, recorded(queue, others)));
  }
  return times;
}

}  // namespace hone::engine
