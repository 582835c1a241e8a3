// Gives a job's searches what earlier trials can teach. It is slow, reads the database through a
// connection of its own, and may be called from any thread.
#pragma once

#include <memory>
#include <mutex>

#include "server/environment.h"

namespace hone::server {

/// Null if there is none of that name.
const Template* find_among(std::span<const Template* const> templates, std::string_view name);

/// Changes when any template that applies to the workload does. Authored ones only add to its
/// end, so a search that had them stands for one without.
std::string applicable_templates_hash(std::span<const Template* const> templates,
                                      const Workload& workload, const Device& device);

class Learner {
 public:
  /// It will learn from the stored tasks that are nearest to `workloads`.
  Learner(Settings settings, Device device, CacheMode cache, std::vector<Workload> workloads);

  tuner::WarmStart find_warm_start(const tuner::SearchSpace& space);

  /// Trains a cost model on what is stored and on the job's own trials, and applies it to each
  /// space.
  std::vector<std::vector<float>> predict(std::vector<tuner::History> own,
                                          std::span<const tuner::SharedSpace> spaces);

 private:
  const std::vector<tuner::History>& past();
  void load_stored();
  tuner::History read_history(const ScheduleReader& db, const TaskKey& key,
                              const Device& device) const;

  Settings settings_;
  Device device_;
  CacheMode cache_;
  std::vector<Workload> workloads_;
  std::mutex mutex_;
  std::optional<std::vector<tuner::History>> past_;
};

}  // namespace hone::server
