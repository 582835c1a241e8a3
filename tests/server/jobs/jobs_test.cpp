// Budgets, options, and what a second job makes of the first one's records.
#include <algorithm>
#include <limits>
#include <set>

#include "tests/server/rig.h"
#include "tests/support/builtin.h"
#include "tests/support/catch.h"

namespace hone::server {
namespace {

PretendWorker with_cudnn() {
  PretendWorker worker;
  worker.info.libraries = {"cudnn"};
  worker.info.sweep_slots = 1;
  return worker;
}

double best_us(const v1::JobStatus& status, int task = 0) {
  REQUIRE(status.tasks(task).standing().has_best());
  return status.tasks(task).standing().best().result().latency_us();
}

size_t distinct_trials(const std::vector<Record>& trials) {
  std::set<std::string> names;
  for (const Record& trial : trials) {
    names.insert(to_text(trial.key.workload) + trial.template_name + to_text(trial.config));
  }
  return names.size();
}

}  // namespace

TEST_CASE_METHOD(Rig, "a job ends with the fastest trial confirmed, beside the vendor's time") {
  add_worker(with_cudnn());
  v1::JobSpec spec = dense_job({100});
  spec.mutable_tuning()->set_tuner(GENERATE("xgb", "ga", "random", "grid"));
  spec.mutable_tuning()->set_trials(30);
  const v1::JobStatus status = tune(spec);
  CHECK(status.state() == v1::STATE_DONE);
  CHECK(status.new_trials() == 30);
  const std::vector<Record> trials = stored_trials();
  CHECK(distinct_trials(trials) == 30);
  CHECK(to_text(trials.front().config) == "a=2 b=5 c=0 d=0");
  const auto time_of = [](const Record& trial) { return trial.result.latency_us; };
  CHECK(best_us(status) == time_of(std::ranges::min(trials, {}, time_of)));
  CHECK(status.tasks(0).standing().vendor().role() == v1::ROLE_BASELINE);
  CHECK(status.tasks(0).standing().vendor().result().latency_us() == 200);
}

TEST_CASE_METHOD(Rig, "the real templates are tuned with no config measured twice") {
  settings.catalogue.templates = all_templates();
  restart();
  add_worker();
  v1::JobSpec spec;
  spec.add_workloads("conv2d h=5 w=5 c=16 k=16 r=3 s=3 precision=fp16");
  spec.mutable_tuning()->set_trials(40);
  spec.mutable_tuning()->set_early_stop(-1);
  const v1::JobStatus status = tune(spec);
  const std::vector<Record> trials = stored_trials();
  REQUIRE(distinct_trials(trials) == 40);
  CHECK(trials.size() == 40);
  CHECK(trials[0].config == fallback(trials[0].key.workload, typical_device(90)).config);
  CHECK(best_us(status) < trials[0].result.latency_us);
}

TEST_CASE_METHOD(Rig, "the default budget goes mostly to the tasks that take the model's time") {
  add_worker();
  v1::JobSpec spec = dense_job({10, 10'000, 11, 12});
  spec.mutable_tuning()->set_early_stop(-1);
  const v1::JobStatus status = tune(spec);
  CHECK(status.state() == v1::STATE_DONE);
  CHECK(status.new_trials() == tuner::default_budget(typical_device(90), 4, 0).trials);
  CHECK(status.tasks(1).new_trials() > 5 * status.tasks(0).new_trials());
}

TEST_CASE_METHOD(Rig, "a time limit is kept, and leaves every task with an answer") {
  add_worker(with_cudnn());
  v1::JobSpec spec = dense_job({10, 100, 1000, 10'000});
  const double limit_s = GENERATE(1.0, 4.0);
  spec.mutable_tuning()->set_time_s(limit_s);
  spec.mutable_tuning()->set_early_stop(-1);
  const v1::JobStatus status = tune(spec);
  CHECK(status.state() == v1::STATE_DONE);
  CHECK(std::abs(status.elapsed_s() - limit_s) <= 0.1 * limit_s);
  for (const v1::TaskStatus& task : status.tasks()) {
    CAPTURE(task.message(), task.vendor_message(), task.vendor_trials(), status.elapsed_s());
    CHECK(task.standing().has_vendor());
  }
}

TEST_CASE_METHOD(Rig, "a time limit too short for all sweeps gives each task the vendor's time") {
  add_worker(with_cudnn()).engines = 100;
  v1::JobSpec spec = dense_job({10, 20, 30, 40, 50, 60, 70, 80, 90, 100, 110, 120, 130, 140});
  spec.mutable_tuning()->set_time_s(8);  // A whole sweep takes 1 s.
  const v1::JobStatus status = tune(spec);
  int swept = 0;
  for (const v1::TaskStatus& task : status.tasks()) {
    CHECK(task.standing().has_vendor());
    const TaskKey key{device_name(typical_device(90)), parse_workload(task.workload())};
    const bool is_swept = db->has_sweep(key, "cudnn", "tools");
    CHECK(is_swept == (task.vendor_trials() > 100));
    swept += is_swept ? 1 : 0;
  }
  CHECK(swept > 0);
  CHECK(swept < status.tasks_size());
}

TEST_CASE_METHOD(Rig, "time that the closing finals do not need goes to the search") {
  const double slow_s = GENERATE(0.02, 0.04);  // What an entry of an early final takes besides.
  add_worker().tamper = [&](const Config& /*config*/, bool is_final, TrialResult& /*result*/) {
    if (is_final && now_s < 6) now_s += slow_s;
  };
  v1::JobSpec spec = dense_job({10, 20, 30, 40, 50, 60, 70, 80, 90, 100, 110, 120, 130, 140});
  spec.mutable_tuning()->set_time_s(10);
  spec.mutable_tuning()->set_early_stop(-1);
  CHECK(std::abs(tune(spec).elapsed_s() - 10) <= 1);
}

TEST_CASE_METHOD(Rig, "when not all the closing finals fit, the largest task has its own") {
  add_worker().tamper = [&](const Config& /*config*/, bool is_final, TrialResult& /*result*/) {
    if (is_final) now_s += 0.1;
  };
  v1::JobSpec spec = dense_job({10, 20, 30, 40, 50, 60, 70, 80, 90, 100, 110, 120, 130, 140});
  spec.mutable_tuning()->set_time_s(10);
  spec.mutable_tuning()->set_early_stop(-1);
  tune(spec);
  const auto finalists = [&](int task) {
    const Workload workload = parse_workload(spec.workloads(task));
    return db->standing({device_name(typical_device(90)), workload}).entries.size();
  };
  CHECK(finalists(0) < 5);
  CHECK(finalists(13) >= 5);
}

TEST_CASE_METHOD(Rig, "a task with no valid trial gets the vendor's, however late it is") {
  PretendWorker& worker = add_worker(with_cudnn());
  worker.tamper = [&](const Config& config, bool is_final, TrialResult& result) {
    if (!config.contains("engine")) result = {Outcome::kWrongResult, "wrong"};
    if (!is_final && config.contains("engine") && now_s < 97) now_s = 97.5;
  };
  v1::JobSpec spec = dense_job({10, 20, 30});
  spec.mutable_tuning()->set_time_s(100);
  const v1::JobStatus status = tune(spec);
  for (const v1::TaskStatus& task : status.tasks()) CHECK(task.standing().has_best());
}

TEST_CASE_METHOD(Rig, "where queries go first, one job trains at a time and all finish") {
  settings.queries_first = GENERATE(false, true);
  restart();
  add_worker();
  const auto submit_guided = [&](int rows) {
    v1::JobSpec spec = dense_job({rows});
    spec.mutable_tuning()->set_tuner("xgb");
    return submit(spec);
  };
  const std::array jobs{submit_guided(100), submit_guided(200)};
  std::vector<std::function<void()>> listings{(*scheduler->take_background_call())(),
                                              (*scheduler->take_background_call())()};
  for (const auto& finish_listing : listings) finish_listing();
  scheduler->settle();
  std::vector<BackgroundCall> trainings;
  while (std::optional<BackgroundCall> call = scheduler->take_background_call())
    trainings.push_back(*call);
  CHECK(trainings.size() == (settings.queries_first ? 1 : 2));
  for (const BackgroundCall& training : std::exchange(trainings, {})) training()();
  for (const int64_t job : jobs) CHECK(finish(job).state() == v1::STATE_DONE);
}

TEST_CASE_METHOD(Rig, "a model that has converged is answered with no work at all") {
  add_worker(with_cudnn());
  const v1::JobStatus first = tune(dense_job({100, 200}));
  const int64_t again = submit(dense_job({100, 200}));
  REQUIRE(scheduler->has_job_ended(again));
  CHECK(scheduler->status(again).new_trials() == 0);
  CHECK(best_us(scheduler->status(again)) == best_us(first));
}

TEST_CASE_METHOD(Rig, "a trial limit counts stored trials, and a higher one resumes the search") {
  add_worker();
  v1::JobSpec spec = dense_job({100});
  spec.mutable_tuning()->set_trials(10);
  tune(spec);
  CHECK(tune(spec).new_trials() == 0);
  spec.mutable_tuning()->set_trials(25);
  CHECK(tune(spec).new_trials() == 15);
  CHECK(distinct_trials(stored_trials()) == 25);
}

TEST_CASE_METHOD(Rig, "a search that stopped early resumes for a job with more patience") {
  add_worker();
  const auto new_trials = [&](int early_stop) {
    v1::JobSpec spec = dense_job({100});
    spec.mutable_tuning()->set_early_stop(early_stop);
    return tune(spec).new_trials();
  };
  CHECK(new_trials(2) > 0);
  CHECK(new_trials(2) == 0);
  CHECK(new_trials(0) > 0);
  CHECK(new_trials(0) == 0);
  CHECK(new_trials(60) > 0);
  CHECK(new_trials(60) == 0);
}

TEST_CASE_METHOD(Rig, "no more patience than the default reopens no search of a model") {
  add_worker();
  v1::JobSpec spec = dense_job({100, 150, 200, 300});
  tune(spec);
  spec.mutable_tuning()->set_early_stop(GENERATE(2, 30));
  CHECK(tune(spec).new_trials() == 0);
}

TEST_CASE_METHOD(Rig, "a spent budget ends a search for good, whatever its patience was") {
  double latency_us = 1e6;
  add_worker().tamper = [&](const Config& /*config*/, bool is_final, TrialResult& result) {
    if (!is_final) result.latency_us = latency_us *= 0.95;  // So that there is no plateau.
  };
  v1::JobSpec spec = dense_job({1});
  spec.mutable_tuning()->set_early_stop(10);
  REQUIRE(tune(spec).tasks(0).message() == "the job's budget of trials was spent");
  CHECK(tune(spec).new_trials() == 0);
}

TEST_CASE_METHOD(Rig, "what outlasted one job's timeout is tried by the next, vendor included") {
  int allowed = 1;
  add_worker(with_cudnn()).tamper = [&](const Config& config, bool is_final, TrialResult& result) {
    if (!is_final && (config.contains("engine") || allowed-- <= 0)) {
      result = {Outcome::kTimeout, "too slow"};
    }
  };
  v1::JobSpec hurried = dense_job({100});
  hurried.mutable_tuning()->mutable_timing()->set_timeout_s(1e-5);
  const v1::JobStatus first = tune(hurried);
  REQUIRE_FALSE(first.tasks(0).standing().has_vendor());
  workers.front().tamper = nullptr;
  const v1::JobStatus second = tune(dense_job({100}));
  CHECK(second.tasks(0).standing().has_vendor());
  CHECK(best_us(second) < best_us(first));
}

TEST_CASE_METHOD(Rig, "retuning searches on, and keeps the best against luckier timings") {
  PretendWorker& worker = add_worker();
  const v1::JobStatus first = tune(dense_job({100}));
  worker.tamper = [](const Config& /*config*/, bool is_final, TrialResult& result) {
    if (!is_final) result.latency_us = 1e3 / result.latency_us;  // The slowest look fastest.
  };
  v1::JobSpec spec = dense_job({100});
  spec.mutable_tuning()->set_retune(true);
  const v1::JobStatus second = tune(spec);
  CHECK(second.new_trials() > 0);
  CHECK(best_us(second) <= best_us(first));
}

TEST_CASE_METHOD(Rig, "a changed template is searched again, from its old winner") {
  add_worker();
  const v1::JobStatus first = tune(dense_job({100}));
  toy.version = "2";
  restart();
  add_worker();
  CHECK(tune(dense_job({100})).new_trials() > 1);
  CHECK(to_text(stored_trials().at(first.new_trials() + 1).config) ==
        first.tasks(0).standing().best().config());
}

TEST_CASE_METHOD(Rig, "a model that is near a tuned one takes a third of the trials") {
  v1::JobSpec first = dense_job({100, 1000, 10'000});
  v1::JobSpec doubled = dense_job({200, 2000, 20'000});
  first.mutable_tuning()->clear_tuner();
  doubled.mutable_tuning()->clear_tuner();
  Rig empty;
  empty.add_worker();
  const v1::JobStatus alone = empty.tune(doubled);
  add_worker();
  tune(first);
  const v1::JobStatus after = tune(doubled);
  CHECK(3 * after.new_trials() <= alone.new_trials());
  CHECK(best_us(after, 2) <= 1.01 * best_us(alone, 2));
}

TEST_CASE_METHOD(Rig, "a workload in two jobs is tuned once") {
  add_worker();
  const int64_t first = submit(dense_job({100}));
  const v1::JobStatus second = tune(dense_job({100}));
  CHECK(second.new_trials() == 0);
  CHECK(best_us(second) == best_us(finish(first)));
}

TEST_CASE_METHOD(Rig, "a small job gets as many trials as a large one beside it") {
  add_worker();
  const int64_t large = submit(dense_job({1000, 2000, 3000, 4000, 5000, 6000}));
  const int64_t small = submit(dense_job({1}));
  run_until([&] { return scheduler->status(large).new_trials() >= 25; });
  CHECK(std::abs(scheduler->status(small).new_trials() - 25) <= 4);
}

TEST_CASE_METHOD(Rig, "one given config is measured, or refused with the template's reason") {
  add_worker();
  v1::JobSpec spec = dense_job({100});
  spec.mutable_tuning()->set_template_name("toy");
  spec.mutable_tuning()->set_config("a=1 b=2 c=3 d=0");
  CHECK(tune(spec).tasks(0).standing().best().config() == "a=1 b=2 c=3 d=0");
  CHECK(tune(spec).new_trials() == 1);
  spec.mutable_tuning()->set_config("a=7 b=7 c=3 d=0");
  const v1::JobStatus refused = tune(spec);
  CHECK(refused.state() == v1::STATE_FAILED);
  CHECK_THAT(refused.message(), test::contains("it is too large"));
}

TEST_CASE_METHOD(Rig, "impossible options are refused by name, and leave no job") {
  const auto refusal = [&](const std::string& cause, const auto& change) {
    v1::JobSpec spec = dense_job({100});
    change(*spec.mutable_tuning());
    CHECK_THROWS_WITH(submit(spec), test::contains(cause));
  };
  using Options = v1::TuningOptions;
  refusal("--time", [](Options& o) { o.set_time_s(std::numeric_limits<double>::quiet_NaN()); });
  refusal("--trials", [](Options& o) { o.set_trials(-1); });
  refusal("--repeat", [](Options& o) { o.mutable_timing()->set_repeat(1001); });
  refusal("use one of xgb", [](Options& o) { o.set_tuner("sa"); });
  refusal("use one of toy", [](Options& o) { o.set_template_name("tyo"); });
  refusal("needs --template", [](Options& o) { o.set_config("a=1"); });
  refusal("no task's node", [](Options& o) { o.add_only("conv9"); });
  refusal("upgrade the server", [](Options& o) { o.MergeFromString("\xf8\x07\x01"); });
  CHECK(db->jobs(10).empty());
}

TEST_CASE_METHOD(Rig, "a job says which worker it waits for, and runs when that one joins") {
  add_worker();
  v1::JobSpec spec = dense_job({100});
  spec.set_device(device_name(typical_device(80)));
  spec.mutable_tuning()->set_trials(3);
  const int64_t job = submit(spec);
  step();
  CHECK(scheduler->status(job).message() == "waiting for a worker with device " + spec.device());
  PretendWorker other;
  other.info.device = typical_device(80);
  add_worker(other);
  CHECK(finish(job).tasks(0).standing().best().device() == spec.device());
}

TEST_CASE_METHOD(Rig, "a cancelled job keeps its answers, and its work is withdrawn") {
  PretendWorker& worker = add_worker();
  const int64_t job = submit(dense_job({100, 200}));
  run_until([&] { return scheduler->status(job).new_trials() >= 8; });
  scheduler->cancel(job);
  scheduler->settle();
  lease(worker);
  CHECK(worker.held.empty());
  CHECK(scheduler->status(job).state() == v1::STATE_CANCELLED);
  CHECK(db->standing(stored_trials().front().key).best);
  CHECK(tune(dense_job({100, 200})).new_trials() > 0);
}

}  // namespace hone::server
