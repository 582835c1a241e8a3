#include "server/jobs/search_phase.h"

#include <fmt/format.h>

#include <algorithm>

#include "common/hash.h"
#include "server/jobs/task_start.h"

namespace hone::server {
namespace {

constexpr int kMostSetAside = 4;

tuner::SearchOptions search_options(const JobContext& job, const Workload& workload) {
  const uint64_t salt = std::stoull(content_hash(to_key(workload)).substr(0, 15), nullptr, 16);
  const int early_stop = job.options.early_stop;
  return {.strategy = job.options.strategy,
          .seed = job.options.seed + salt,
          .max_trials = job.options.trials,
          .patience = early_stop == 0 ? job.default_patience() : std::max(early_stop, 0)};
}

}  // namespace

void SearchPhase::begin(tuner::SharedSpace space, const tuner::WarmStart& warm_start) {
  space_ = std::move(space);
  search_ = std::make_unique<tuner::TaskSearch>(space_, search_options(job_, space_->workload()),
                                                warm_start);
  for (const Record& trial : std::exchange(earlier_, {})) {
    const std::optional<tuner::Point> point = search_->admit(trial.template_name, trial.config);
    // A config that is asked for is measured again.
    if (point && !job_.options.config) search_->record(*point, trial.result);
  }
  for (const Record& trial : std::exchange(retries_, {})) {
    const std::optional<tuner::Point> point = search_->admit(trial.template_name, trial.config);
    if (point && search_->start(*point)) queue_.add({work_at(*point)});
  }
  if (job_.options.retune) search_->renew_patience();
}

SearchWork SearchPhase::work_at(tuner::Point point) const {
  Candidate candidate = search_->space().candidate(point);
  return {point, std::string(candidate.family->name()), std::move(candidate.config),
          search_->log().best_us().value_or(0)};
}

std::optional<SearchWork> SearchPhase::leader() const {
  if (!search_ || !search_->log().best_us()) return std::nullopt;
  return work_at(search_->log().leaders(1).front());
}

void SearchPhase::record(const SearchWork& work, const TrialResult& result) {
  search_->record(work.point, result);
  set_aside_ = 0;
}

void SearchPhase::set_aside(const SearchWork& work, const std::string& fault) {
  search_->record(work.point, std::nullopt);
  progress_.last_failure = "a worker's fault: " + fault;
  if (++set_aside_ >= kMostSetAside) end("no worker could run its trials: " + fault);
}

void SearchPhase::note_failed_finalist(const Record& trial, const TrialResult& result) {
  if (trial.stale) return;
  for (Record& earlier : earlier_) {
    if (earlier.id == trial.id) earlier.result = result;
  }
  if (!search_) return;
  if (const auto point = search_->space().find(trial.template_name, trial.config)) {
    search_->record(*point, std::nullopt);
    progress_.leader_us = search_->log().best_us().value_or(0);
  }
}

void SearchPhase::end(std::string reason, bool converged) {
  if (!std::exchange(wanted_, false)) return;
  progress_.message = std::move(reason);
  converged_ = converged && job_.options.template_name.empty() && set_aside_ == 0;
}

void SearchPhase::end_if_over() {
  const std::optional<tuner::Stop> stop = running() != nullptr ? search_->stop() : std::nullopt;
  if (stop == tuner::Stop::kNothingValid) {
    end(fmt::format("{}; the last was {}", to_text(*stop), progress_.last_failure));
  } else if (stop) {
    const bool impatient = stop == tuner::Stop::kPlateau && job_.extra_patience() < 0;
    end(std::string(to_text(*stop)), stop != tuner::Stop::kTrialLimit && !impatient);
  }
}

void SearchPhase::note_budget_spent() {
  if (search_ && pending() == 0 && search_->log().best_us()) end(std::string(kBudgetSpent), true);
}

void SearchPhase::release() {
  last_history_ = history();
  wanted_ = false;
  search_.reset();
  space_.reset();
  earlier_.clear();
}

}  // namespace hone::server
