#include "tuner/trial_log.h"

namespace hone::tuner {

void TrialLog::start(Point point) {
  if (!std::exchange(entries_[point].started, true)) started_.push_back(point);
}

void TrialLog::finish(Point point, Latency latency_us) {
  start(point);
  Entry& entry = entries_[point];
  if (!std::exchange(entry.finished, true)) ++finished_;
  if (entry.latency_us) ranking_.erase({*entry.latency_us, point});
  entry.latency_us = latency_us;
  if (latency_us) ranking_.emplace(*latency_us, point);
}

Latency TrialLog::best_us() const {
  return ranking_.empty() ? std::nullopt : Latency(ranking_.begin()->first);
}

std::vector<Point> TrialLog::leaders(int count, const std::function<bool(Point)>& counts) const {
  std::vector<Point> leaders;
  for (const auto& [latency, point] : ranking_) {
    if (std::ssize(leaders) == count) break;
    if (!counts || counts(point)) leaders.push_back(point);
  }
  return leaders;
}

}  // namespace hone::tuner
