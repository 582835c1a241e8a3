#include "server/jobs/trainer.h"

#include <spdlog/spdlog.h>

#include "tuner/cost_model.h"

namespace hone::server {
namespace {

Config as_typed(const Template& family, const Config& config, const Workload& workload,
                const Device& device) {
  return family.why_not_for(workload, device)
             ? config
             : spelt_as_knobs(config, family.knobs(workload, device));
}

tuner::SharedSpace build_space(std::span<const Template* const> templates,
                               const TuningOptions& options, const Workload& workload,
                               const Device& device) {
  const Template* chosen = find_among(templates, options.template_name);
  if (options.config) {
    const Candidate candidate{chosen, as_typed(*chosen, *options.config, workload, device)};
    return std::make_shared<tuner::SearchSpace>(workload, device, std::span(&candidate, 1));
  }
  if (chosen != nullptr) templates = {&chosen, 1};
  return std::make_shared<tuner::SearchSpace>(workload, device, templates);
}

std::string why_no_config(std::span<const Template* const> templates, const TuningOptions& options,
                          const Workload& workload, const Device& device) {
  std::string reasons;
  for (const Template* family : templates) {
    if (!options.template_name.empty() && family->name() != options.template_name) continue;
    if (options.template_name.empty() && !family->knows_operator_of(workload)) continue;
    const Objection objection =
        options.config ? why_illegal(*family, workload, device,
                                     as_typed(*family, *options.config, workload, device))
                       : family->why_not_for(workload, device);
    reasons += fmt::format("{}{}: {}", reasons.empty() ? "" : "; ", family->name(),
                           objection.value_or("no config fits the device"));
  }
  return "there is nothing legal to try (" + reasons + ")";
}

}  // namespace

void Trainer::begin_group() {
  std::vector<Workload> workloads;
  for (const TaskRun* task : group_.tasks()) workloads.push_back(task->plan().workload);
  Settings settings = environment_.settings;
  settings.catalogue = job_.catalogue;
  learner_ = std::make_shared<Learner>(std::move(settings), job_.device, job_.options.timing.cache,
                                       std::move(workloads));
}

void Trainer::prepare(TaskRun& task) {
  next_training_ = 0;
  // A user who asks for more search gets it, however good the transferred winners look.
  const bool may_trust = job_.has_default_budget() && !job_.options.retune &&
                         job_.options.early_stop == 0 && !tuner::is_blind(job_.options.strategy);
  auto call = [self = weak_from_this(), task = &task, may_trust, learner = learner_,
               options = job_.options, catalogue = job_.catalogue, device = job_.device,
               workload = task.plan().workload]() -> std::function<void()> {
    if (self.expired()) return [] {};
    tuner::SharedSpace space;
    tuner::WarmStart warm_start;
    std::string failure;
    try {
      space = build_space(catalogue.templates, options, workload, device);
      if (space->size() == 0)
        failure = why_no_config(catalogue.templates, options, workload, device);
      warm_start = learner->find_warm_start(*space);
    } catch (const std::exception& error) {
      if (failure.empty())
        failure = fmt::format("its configs could not be listed: {}", error.what());
    }
    warm_start.trusted = warm_start.trusted && may_trust;
    return [=] {
      const std::shared_ptr<Trainer> trainer = self.lock();
      if (!trainer || !task->is_preparing()) return;
      if (!space || space->size() == 0) return task->search().end(failure);
      if (warm_start.trusted && !task->plan().is_fusion) trainer->group_.note_warm_start();
      task->search().begin(space, warm_start);
    };
  };
  environment_.background_calls.emplace_back(std::move(call));
}

void Trainer::train_if_due() {
  if (job_.options.strategy != tuner::StrategyKind::kXgb || job_.options.config) return;
  if (training_ || group_.proposals() < next_training_) return;
  if (group_.is_budget_spent() || group_.is_preparing()) return;
  // Trainings that wait for idle time must leave a background thread to new jobs.
  if (environment_.settings.queries_first && !environment_.training.expired()) return;
  std::vector<TaskRun*> searching;
  std::vector<tuner::SharedSpace> spaces;
  for (TaskRun* task : group_.tasks()) {
    if (task->search().running() == nullptr) continue;
    if (std::ranges::none_of(task->search().space()->families(), &Template::predicts_time,
                             &tuner::SearchSpace::Family::source))
      continue;
    searching.push_back(task);
    spaces.push_back(task->search().space());
  }
  if (searching.empty()) return;
  std::vector<tuner::History> own;
  for (TaskRun* task : group_.tasks()) own.push_back(task->search().history());
  training_ = true;
  const auto turn = std::make_shared<bool>();
  environment_.training = turn;
  next_training_ = tuner::next_training_after(group_.proposals());

  auto call = [self = weak_from_this(), learner = learner_, own = std::move(own), searching, spaces,
               turn]() mutable -> std::function<void()> {
    std::vector<std::vector<float>> predictions;
    try {
      if (!self.expired()) predictions = learner->predict(std::move(own), spaces);
    } catch (const std::exception& error) {
      spdlog::warn("searching on without a new cost model: {}", error.what());
    }
    return [self, searching, predictions = std::move(predictions)] {
      const std::shared_ptr<Trainer> trainer = self.lock();
      if (!trainer) return;
      trainer->training_ = false;
      for (size_t i = 0; i < predictions.size(); ++i) {
        tuner::TaskSearch* search = searching[i]->search().running();
        if (search != nullptr) search->use_predictions(predictions[i]);
      }
    };
  };
  environment_.background_calls.emplace_back(std::move(call));
}

}  // namespace hone::server
