#include <algorithm>

#include "schedule_db/serving.h"
#include "schedule_db/sql.h"
#include "tests/server/rig.h"
#include "tests/support/builtin.h"
#include "tests/support/catch.h"

namespace hone::server {
namespace {

/// Its hash is as before, so only the epoch tells its old binaries from its new ones.
class MendedToy : public test::ToyTemplate {
  int epoch() const override { return 2; }
};

struct Upgrading : Rig {
  void raise_template_epoch() {
    settings.catalogue.templates = {&mended};
    restart();
  }
  void change_file(const std::string& script) {
    sql::Connection(settings.database, sql::Access::kWrite).run_script(script);
    restart();
  }
  void let_worker_finish(PretendWorker worker = {}) {
    add_worker(std::move(worker));
    run_until([&] { return db->unfinished_jobs().empty(); });
  }
  void import(const std::vector<Config>& configs) {
    db->put_device(typical_device(90));
    const TaskKey imported{key.device, key.workload, key.cache, true};
    std::vector<FinalEntry> entries;
    for (const Config& config : configs) {
      const TrialResult result{.latency_us = 1.0 + static_cast<double>(entries.size())};
      const int64_t id = db->add_imported_trial(
          {.key = imported, .template_name = "toy", .config = config, .result = result});
      entries.push_back({id, "toy", db->put_artifact(to_text(config)), result});
    }
    db->add_final(imported, 0, "", entries);
    db->commit();
  }
  static PretendWorker with_cudnn() {
    PretendWorker worker;
    worker.info.libraries = {"cudnn"};
    worker.info.sweep_slots = 1;
    return worker;
  }
  std::optional<Record> best() const { return served_standing(*db, key).best; }

  MendedToy mended;
  v1::JobSpec job = dense_job({100});
  TaskKey key{device_name(typical_device(90)), parse_workload(job.workloads(0))};
};

}  // namespace

TEST_CASE_METHOD(Upgrading,
                 "after an epoch is raised, a job builds the finalists again and stops") {
  const bool had_converged = GENERATE(true, false);
  if (!had_converged) job.mutable_tuning()->set_trials(12);
  add_worker();
  tune(job);
  const Standing before = db->standing(key);
  const size_t trials = stored_trials().size();
  raise_template_epoch();
  REQUIRE_FALSE(best());
  const int64_t id = submit(job);
  add_worker();
  const v1::JobStatus status = finish(id);
  CHECK(status.state() == v1::STATE_DONE);
  CHECK(status.new_trials() == 0);
  CHECK(best().value().config == before.best.value().config);
  CHECK(best().value().id != before.best.value().id);
  CHECK(tune(job).new_trials() == 0);
  CHECK(stored_trials().size() == trials + before.entries.size());
}

TEST_CASE_METHOD(Upgrading,
                 "records of an earlier timing are served until a job times them again") {
  add_worker();
  tune(job);
  const Record before = best().value();
  change_file(
      "UPDATE tasks SET timing_version = 1; UPDATE converged_searches SET templates_hash = ''");
  CHECK(best().value().id == before.id);
  CHECK(best().value().timing_version == 1);

  add_worker().tamper = [](const Config& /*config*/, bool /*is_final*/, TrialResult& result) {
    result.latency_us *= 2;
  };
  tune(job);
  CHECK(best().value().timing_version == kTimingVersion);
  CHECK(best().value().result.latency_us > 1.5 * before.result.latency_us);
}

TEST_CASE_METHOD(Upgrading, "a worker confirms outdated records unasked, once, and keeps the pin") {
  add_worker();
  tune(job);
  const Record pinned = db->standing(key).entries.back();
  db->pin(pinned);
  db->commit();
  raise_template_epoch();
  let_worker_finish();
  CHECK(best().value().pinned);
  CHECK(best().value().config == pinned.config);
  CHECK(best().value().id != pinned.id);
  const size_t trials = stored_trials().size();
  restart();
  let_worker_finish();
  CHECK(db->jobs(10).size() == 2);
  CHECK(tune(job).new_trials() == 0);
  CHECK(stored_trials().size() == trials);
}

TEST_CASE_METHOD(Upgrading, "a job searches if no outdated config passes, or if it is asked to") {
  add_worker();
  tune(job);
  const Standing before = db->standing(key);
  toy.version = mended.version = "2";
  raise_template_epoch();
  PretendWorker worker;
  SECTION("none passes") {
    worker.tamper = [&](const Config& config, bool, TrialResult& result) {
      if (std::ranges::count(before.entries, config, &Record::config) == 0) return;
      result = {Outcome::kWrongResult, "a NaN was lost"};
    };
  }
  SECTION("asked") { job.mutable_tuning()->set_retune(true); }
  const int64_t id = submit(job);
  add_worker(worker);
  const v1::JobStatus status = finish(id);
  CHECK(status.state() == v1::STATE_DONE);
  CHECK(status.new_trials() > std::ssize(before.entries));
}

TEST_CASE_METHOD(Upgrading,
                 "an outdated vendor's kernel is timed, and served only if swept again") {
  PretendWorker worker = with_cudnn();
  const bool vendor_led = GENERATE(false, true);
  worker.tamper = [&](const Config& config, bool, TrialResult& result) {
    if (config == Config{{"engine", 1}}) result.latency_us = vendor_led ? 1 : 150;
  };
  add_worker(worker);
  tune(job);
  const Record old = db->standing(key).vendor.value();
  REQUIRE(old.role == RecordRole::kCandidate);
  change_file("UPDATE finals SET validator_epoch = 0");
  let_worker_finish(worker);
  CHECK(db->standing(key).vendor.value().result.latency_us == old.result.latency_us);
  CHECK(std::ranges::count(db->standing(key).entries, old.id, &Record::id) == 0);
  CHECK((best().value().template_name == "cudnn") == vendor_led);
}

TEST_CASE_METHOD(Upgrading,
                 "the next worker of its device confirms or retires an imported record") {
  const Config wrong{{"a", 2}, {"b", 5}, {"c", 0}, {"d", 0}};
  const Config sound{{"a", 0}, {"b", 0}, {"c", 3}, {"d", 2}};
  const bool has_sound = GENERATE(true, false);
  const bool fails_in_final = GENERATE(true, false);
  import(has_sound ? std::vector{wrong, sound} : std::vector{wrong});
  let_worker_finish({.info = {.device = typical_device(80)}});
  CHECK(best().value().config == wrong);
  let_worker_finish({.tamper = [&](const Config& config, bool is_final, TrialResult& result) {
    if (config == wrong && is_final == fails_in_final) result = {Outcome::kWrongResult, "wrong"};
  }});
  REQUIRE(best().has_value() == has_sound);
  if (has_sound) {
    CHECK(best()->config == sound);
    CHECK_FALSE(best()->key.imported);
  }
  restart();
  let_worker_finish();
  CHECK(db->jobs(10).size() == 1);
  CHECK(db->trials({.imported = false}).size() == (has_sound ? 2 : 1));
}

TEST_CASE_METHOD(Upgrading, "one job confirms all of a released H100 database, with no search") {
  settings.database = folder / "h100.db";
  settings.catalogue.templates = all_templates();
  settings.is_private = true;
  std::filesystem::copy(HONE_SOURCE_DIR "/tests/released/h100.db", settings.database);
  restart();
  job.clear_workloads();
  size_t finalists = 0;
  for (const TaskKey& stored : db->keys(-1)) {
    job.add_workloads(to_text(stored.workload));
    CHECK_FALSE(db->standing(stored).best);
    for (const Record& entry : db->outdated_records(stored)) {
      finalists += is_vendor_library(entry.template_name) ? 0 : 1;
    }
  }
  const size_t trials = stored_trials().size();
  add_worker({.info = {.device = db->devices().at(0),
                       .toolchain = db->trials({.limit = 1}).at(0).toolchain,
                       .libraries = {"cudnn", "cublaslt"},
                       .search_slots = 4,
                       .sweep_slots = 1}});
  for (int round = 0; round < 2; ++round) {
    const v1::JobStatus status = tune(job);
    REQUIRE(status.tasks_size() == 12);
    for (const v1::TaskStatus& task : status.tasks()) {
      CHECK(task.standing().best().id() > 2143);
      CHECK(task.standing().vendor().role() == v1::ROLE_BASELINE);
    }
    CHECK(status.new_trials() == 0);
    CHECK(stored_trials().size() == trials + finalists);
  }
}

TEST_CASE_METHOD(Upgrading, "a config whose compile error has no message is tried again") {
  const std::string message = GENERATE("", "error: no such type");
  std::optional<Config> unlucky;
  add_worker({.tamper = [&](const Config& config, bool, TrialResult& result) {
    if (!unlucky) unlucky = config;
    if (config == *unlucky) result = {Outcome::kCompileError, message};
  }});
  tune(job);
  restart();
  add_worker();
  tune(job);
  CHECK(std::ranges::count(stored_trials(), *unlucky, &Record::config) ==
        (message.empty() ? 2 : 1));
  CHECK(tune(job).new_trials() == 0);
}

}  // namespace hone::server
