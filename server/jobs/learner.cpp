#include "server/jobs/learner.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <cmath>
#include <future>
#include <limits>

#include "authored/kernel_operator.h"
#include "common/error.h"
#include "common/hash.h"
#include "common/priority.h"
#include "tuner/cost_model.h"

namespace hone::server {
namespace {

// These keep training near a second, however large the database is.
constexpr int64_t kKeysConsidered = 20'000;
constexpr size_t kTasksLoaded = 120;
constexpr int64_t kTrialsRead = 2'000;
constexpr size_t kExamplesOfStoredTask = 100;
constexpr size_t kExamplesOfOwnTask = 200;

struct NearTask {
  double distance = 0;
  const TaskKey* key = nullptr;
  const Device* device = nullptr;
};

}  // namespace

const Template* find_among(std::span<const Template* const> templates, std::string_view name) {
  const auto found = std::ranges::find(templates, name, &Template::name);
  return found == templates.end() ? nullptr : *found;
}

std::string applicable_templates_hash(std::span<const Template* const> templates,
                                      const Workload& workload, const Device& device) {
  std::string text = fmt::format("timing {}\n", kTimingVersion), authored;
  for (const Template* family : templates) {
    if (family->why_not_for(workload, device)) continue;
    if (family->hash().starts_with(kAuthoredHashPrefix)) {
      authored += " " + family->hash();
    } else {
      text += fmt::format("{} {} {}\n", family->name(), family->hash(), family->epoch());
    }
  }
  return content_hash(text) + authored;
}

Learner::Learner(Settings settings, Device device, CacheMode cache, std::vector<Workload> workloads)
    : settings_(std::move(settings)),
      device_(std::move(device)),
      cache_(cache),
      workloads_(std::move(workloads)) {}

tuner::WarmStart Learner::find_warm_start(const tuner::SearchSpace& space) {
  return tuner::find_warm_start(space, past());
}

std::vector<std::vector<float>> Learner::predict(std::vector<tuner::History> own,
                                                 std::span<const tuner::SharedSpace> spaces) {
  std::vector<tuner::History> training_set;
  for (const tuner::History& history : past()) {
    const auto supersedes = [&](const tuner::History& newer) {
      return newer.workload == history.workload && newer.device == history.device &&
             newer.examples.size() >= history.examples.size();
    };
    if (std::ranges::none_of(own, supersedes)) training_set.push_back(history);
  }
  for (tuner::History& history : own) {
    history.examples = tuner::subsample(std::move(history.examples), kExamplesOfOwnTask);
    training_set.push_back(std::move(history));
  }
  // On a thread of its own, since no thread gets its priority back.
  const auto train = [&] {
    if (settings_.queries_first) use_idle_time_only();
    const tuner::CostModel model(training_set, device_);
    std::vector<std::vector<float>> predictions;
    for (const tuner::SharedSpace& space : spaces) predictions.push_back(model.predict(*space));
    return predictions;
  };
  return std::async(std::launch::async, train).get();
}

const std::vector<tuner::History>& Learner::past() {
  const std::scoped_lock lock(mutex_);
  if (past_) return *past_;
  past_.emplace();
  try {
    load_stored();
  } catch (const Error& error) {
    spdlog::warn("searching without stored trials: {}", error.what());
  }
  if (settings_.prior && device_.kind == DeviceKind::kCuda &&
      !std::ranges::all_of(workloads_, authored::is_authored)) {
    const std::span<const tuner::History> prior = settings_.prior();
    past_->insert(past_->end(), prior.begin(), prior.end());
  }
  return *past_;
}

void Learner::load_stored() {
  const ScheduleReader db(settings_.database, settings_.catalogue);
  std::map<std::string, Device> devices;
  for (const Device& device : db.devices()) devices.emplace(device_name(device), device);
  const std::vector<TaskKey> keys = db.keys(kKeysConsidered);
  std::vector<NearTask> near;
  for (const TaskKey& key : keys) {
    const auto device = devices.find(key.device);
    if (key.cache != cache_ || device == devices.end()) continue;
    double least = std::numeric_limits<double>::infinity();
    for (const Workload& workload : workloads_) {
      least = std::min(least, workload.op().distance(key.workload.op()));
    }
    least += tuner::distance(device_, device->second);
    if (std::isfinite(least)) near.push_back({least, &key, &device->second});
  }
  std::ranges::stable_sort(near, {}, &NearTask::distance);
  near.resize(std::min(near.size(), kTasksLoaded));
  for (const NearTask& task : near) past_->push_back(read_history(db, *task.key, *task.device));
}

tuner::History Learner::read_history(const ScheduleReader& db, const TaskKey& key,
                                     const Device& device) const {
  std::map<std::pair<std::string, Config>, tuner::Example> latest;
  for (const Record& record : db.trials({.device = key.device,
                              .workload = key.workload,
                              .cache = cache_,
                              .imported = key.imported,
                              .limit = kTrialsRead})) {
    const Template* family = find_among(settings_.catalogue.templates, record.template_name);
    const bool valid = record.result.outcome == Outcome::kOk;
    if (family == nullptr || (record.stale && !valid)) continue;  // A fault may have been mended.
    if (was_workers_fault(record)) continue;
    latest[{record.template_name, record.config}] = {{family, record.config},
                                                     tuner::latency_of(record.result)};
  }
  tuner::History history{key.workload, device};
  for (auto& [name, example] : latest) history.examples.push_back(std::move(example));
  history.examples = tuner::subsample(std::move(history.examples), kExamplesOfStoredTask);
  const std::optional<Convergence> convergence = db.convergence(key);
  history.converged =
      convergence && convergence->templates_hash.starts_with(applicable_templates_hash(
                         settings_.catalogue.templates, key.workload, device));
  return history;
}

}  // namespace hone::server
