#include "tests/server/rig.h"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "common/error.h"
#include "common/hash.h"
#include "server/jobs/job_wire.h"
#include "server/jobs/learner.h"

namespace hone::server {
namespace {

bool is_final(const LeaseItem& item) { return std::holds_alternative<FinalWork>(item.work.what); }

TrialReport pretend_trial(const PretendWorker& worker, const LeaseItem& item,
                          const std::string& template_name, const Config& config, int index) {
  TrialReport trial{.index = index, .config = config};
  if (const Template* family = find_among(worker.templates, template_name)) {
    trial.result.latency_us =
        test::simulated_us(item.workload, worker.info.device, {family, config});
  } else if (!is_vendor_library(template_name)) {  // A check of the compiler.
    trial.result.latency_us = 1;
  } else {  // Engine 1 is a candidate at 3 us a row, and engine 0 a baseline at 2.
    const int64_t engine = config.contains("engine") ? config.at("engine") : 0;
    trial.result.latency_us =
        static_cast<double>(linear(item.workload).output_rows() * (2 + engine));
    if (engine == 0) trial.role = RecordRole::kBaseline;
  }
  if (worker.tamper) worker.tamper(config, is_final(item), trial.result);
  const std::string bytes = to_text(item.workload) + template_name + to_text(config);
  trial.artifact = {bytes, content_hash(bytes), item.workload};
  if (trial.role == RecordRole::kBaseline) {
    trial.artifact.workload = linear(item.workload).with({.epilogue = {{StepKind::kRelu}}});
  }
  return trial;
}

}  // namespace

v1::JobSpec dense_job(std::initializer_list<int> rows) {
  v1::JobSpec spec;
  for (const int count : rows) spec.add_workloads(fmt::format("dense m={} n=64 k=64", count));
  spec.mutable_tuning()->set_tuner("ga");
  return spec;
}

ItemReport PretendWorker::answer(const LeaseItem& item) const {
  ItemReport report{.fence = item.fence, .done = true, .fault = fault};
  if (!fault.empty()) return report;
  const auto add = [&](const std::string& template_name, const Config& config) {
    const int index = static_cast<int>(report.trials.size());
    report.trials.push_back(pretend_trial(*this, item, template_name, config, index));
  };
  if (const auto* search = std::get_if<SearchWork>(&item.work.what)) {
    add(search->template_name, search->config);
  } else if (const auto* sweep = std::get_if<SweepWork>(&item.work.what)) {
    for (int64_t engine = 0; engine < (sweep->first_picks_only ? 2 : engines); ++engine) {
      add(sweep->library, {{"engine", engine}});
    }
  } else {
    for (const Record& entry : std::get<FinalWork>(item.work.what).entries) {
      add(entry.template_name, entry.config);
    }
  }
  return report;
}

Rig::Rig()
    : settings{.database = folder / "hone.db", .catalogue = catalogue_of({&toy}), .now_s = [this] {
                 return now_s;
               }} {
  spdlog::set_level(spdlog::level::off);
  restart();
}

void Rig::restart() {
  workers.clear();
  scheduler.reset();
  db.emplace(settings.database, settings.catalogue);
  scheduler.emplace(settings, *db);
}

PretendWorker& Rig::add_worker(PretendWorker worker) {
  worker.templates = settings.catalogue.templates;
  worker.id = scheduler->add_worker(worker.info);
  scheduler->settle();
  return workers.emplace_back(std::move(worker));
}

int64_t Rig::submit(const v1::JobSpec& spec, const std::string& model) {
  const int64_t job = scheduler->submit(plan_job(spec, model, settings.catalogue));
  scheduler->settle();
  return job;
}

void Rig::lease(PretendWorker& worker) {
  while (const std::optional<BackgroundCall> call = scheduler->take_background_call()) {
    (*call)()();
    scheduler->settle();
  }
  std::vector<int64_t> fences;
  for (const LeaseItem& item : worker.held) fences.push_back(item.fence);
  scheduler->check_in(worker.id, fences, false);
  const Grant grant = scheduler->lease(worker.id);
  std::erase_if(worker.held, [&](const LeaseItem& item) {
    return std::ranges::count(grant.withdrawn, item.fence) > 0;
  });
  worker.held.insert(worker.held.end(), grant.items.begin(), grant.items.end());
  std::stable_partition(worker.held.begin(), worker.held.end(), is_final);
}

void Rig::report(const PretendWorker& worker, const ItemReport& report) {
  scheduler->report(worker.id, {report});
  scheduler->settle();
}

void Rig::step() {
  std::vector<std::pair<int64_t, ItemReport>> reports;
  size_t most_trials = 1;
  for (PretendWorker& worker : workers) {
    lease(worker);
    if (worker.held.empty()) continue;
    reports.emplace_back(worker.id, worker.answer(worker.held.front()));
    most_trials = std::max(most_trials, reports.back().second.trials.size());
    worker.held.pop_front();
  }
  now_s += kTrialSeconds * static_cast<double>(most_trials);
  for (const auto& [worker, done] : reports) scheduler->report(worker, {done});
  scheduler->settle();
}

void Rig::run_until(const std::function<bool()>& condition) {
  for (int steps = 0; !condition(); ++steps) {
    if (steps == 20'000) fail(ErrorKind::kFailed, "the scheduler is stuck");
    step();
  }
}

v1::JobStatus Rig::finish(int64_t job) {
  run_until([&] { return scheduler->has_job_ended(job); });
  return scheduler->status(job);
}

std::vector<Record> Rig::stored_trials() const {
  std::vector<Record> trials = ScheduleReader(settings.database, settings.catalogue).trials({});
  std::erase_if(trials, [](const Record& trial) { return is_vendor_library(trial.template_name); });
  return trials;
}

}  // namespace hone::server
