// What has been tried in one search space.
#pragma once

#include <functional>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "tuner/search_space.h"
#include "workload/trial.h"

namespace hone::tuner {

/// A trial's time, or nothing if it failed.
using Latency = std::optional<double>;

inline Latency latency_of(const TrialResult& result) {
  return result.outcome == Outcome::kOk ? Latency(result.latency_us) : std::nullopt;
}

/// Of one kernel. All zeros if it is not known.
struct CompilerReport {
  int registers = 0, local_bytes = 0, shared_bytes = 0;
};

inline CompilerReport report_of(const TrialResult& result) {
  return {result.registers, result.local_bytes, result.shared_bytes};
}

class TrialLog {
 public:
  explicit TrialLog(int size) : entries_(size) {}

  /// For a space that has grown.
  void resize(int size) { entries_.resize(size); }
  void start(Point point);
  void note_report(Point point, const CompilerReport& report) { entries_[point].report = report; }
  /// Starts the point if need be. A later result replaces an earlier one.
  void finish(Point point, Latency latency_us);

  bool is_started(Point point) const { return entries_[point].started; }
  bool is_finished(Point point) const { return entries_[point].finished; }
  Latency latency_us(Point point) const { return entries_[point].latency_us; }

  const CompilerReport& report(Point point) const { return entries_[point].report; }
  /// In the order of their starts.
  const std::vector<Point>& started() const { return started_; }
  int finished() const { return finished_; }
  int pending() const { return static_cast<int>(started_.size()) - finished_; }
  bool is_exhausted() const { return started_.size() == entries_.size(); }

  Latency best_us() const;
  /// The fastest `count` that were valid, fastest first.
  std::vector<Point> leaders(int count, const std::function<bool(Point)>& counts = {}) const;

 private:
  struct Entry {
    bool started = false;
    bool finished = false;
    Latency latency_us;
    CompilerReport report;
  };

  std::vector<Entry> entries_;
  std::vector<Point> started_;
  std::set<std::pair<double, Point>> ranking_;
  int finished_ = 0;
};

}  // namespace hone::tuner
