// How much of a vendor's library a job tries, and what it makes of a model's fusions.
#include "tests/server/rig.h"
#include "tests/support/builtin.h"
#include "tests/support/catch.h"

namespace hone::server {
namespace {

struct Sweeping : Rig {
  static constexpr int kEngines = 40;

  /// A toy kernel takes 100 us or a little more.
  void add_library(double first_picks_us) {
    PretendWorker& worker = add_worker({.info = {.device = typical_device(90),
                                                 .toolchain = "tools",
                                                 .libraries = {"cudnn"},
                                                 .search_slots = 4,
                                                 .sweep_slots = 1},
                                        .engines = kEngines});
    worker.tamper = [=](const Config& config, bool /*is_final*/, TrialResult& result) {
      if (!config.contains("engine")) return;
      result.latency_us = config.at("engine") == kEngines - 1 ? 50 : first_picks_us;
    };
  }
  v1::JobStatus tune_with_fusion() {
    job.clear_workloads();
    return finish(submit(job, "dense m=100 n=64 k=64\nfusion: dense m=1 n=64 k=64\n"));
  }
  static bool has_notice(const v1::JobStatus& status) {
    return std::ranges::any_of(status.notices(), [](const std::string& notice) {
      return notice.find("first picks in 1 of 1") != std::string::npos;
    });
  }

  v1::JobSpec job = dense_job({100});
};

}  // namespace

TEST_CASE_METHOD(Sweeping, "a library whose first picks are close has all its engines tried") {
  add_library(105);
  const v1::JobStatus status = tune(job);
  CHECK(status.tasks(0).vendor_trials() >= kEngines);
  CHECK(status.tasks(0).standing().best().result().latency_us() == 50);
  CHECK_FALSE(has_notice(status));
}

TEST_CASE_METHOD(Sweeping, "a library that is far behind is tried whole only on request") {
  add_library(1000);
  const v1::JobStatus status = tune(job);
  CHECK(status.tasks(0).vendor_trials() == 2);
  CHECK(status.tasks(0).standing().vendor().result().latency_us() == 1000);
  CHECK(has_notice(status));
  CHECK(tune(job).tasks(0).standing().vendor().result().latency_us() == 1000);

  SECTION("--trials") { job.mutable_tuning()->set_trials(5); }
  SECTION("--retune") { job.mutable_tuning()->set_retune(true); }
  CHECK(tune(job).tasks(0).standing().best().result().latency_us() == 50);
}

TEST_CASE_METHOD(Sweeping, "a fusion is tuned with no vendor, unless the job wants none") {
  add_library(1000);
  const bool wants_none = GENERATE(false, true);
  job.mutable_tuning()->set_no_fusions(wants_none);
  const v1::JobStatus status = tune_with_fusion();
  CHECK(status.tasks_size() == 1);
  REQUIRE(status.fusions_size() == (wants_none ? 0 : 1));
  for (const v1::TaskStatus& fusion : status.fusions()) {
    CHECK(fusion.standing().has_best());
    CHECK(fusion.vendor_trials() == 0);
  }
}

TEST_CASE_METHOD(Sweeping, "a fusion that no kernel takes fails no job") {
  add_worker().tamper = [](const Config& /*config*/, bool /*is_final*/, TrialResult& result) {
    if (result.latency_us < 50) result = {Outcome::kWrongResult, "wrong"};
  };
  const v1::JobStatus status = tune_with_fusion();
  CHECK(status.fusions(0).state() == v1::STATE_FAILED);
  CHECK(status.state() == v1::STATE_DONE);
}

}  // namespace hone::server
