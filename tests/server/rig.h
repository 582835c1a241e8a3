// A scheduler on a real database, with a clock that the test moves and workers that only pretend.
#pragma once

#include <deque>
#include <functional>
#include <optional>

#include "hone/v1/job.pb.h"
#include "server/scheduler.h"
#include "tests/support/scratch_folder.h"
#include "tests/support/toy_template.h"

namespace hone::server {

/// A job of dense layers with these numbers of rows. A toy kernel takes about 1 us a row.
v1::JobSpec dense_job(std::initializer_list<int> rows);

/// Answers items as a real worker would, with simulated_us for a time.
struct PretendWorker {
  ItemReport answer(const LeaseItem& item) const;

  WorkerInfo info{.device = typical_device(90), .toolchain = "tools", .search_slots = 4};
  std::span<const Template* const> templates;
  /// May change each result.
  std::function<void(const Config&, bool is_final, TrialResult&)> tamper;
  int engines = 2;    ///< Of each library. The first two are its first picks.
  std::string fault;  ///< If set, the answer to everything.
  int64_t id = 0;
  std::deque<LeaseItem> held;
};

class Rig {
 public:
  static constexpr double kTrialSeconds = 0.01;

  Rig();

  /// As after kill -9: what was not committed is gone, and so are the workers.
  void restart();
  PretendWorker& add_worker(PretendWorker worker = {});
  int64_t submit(const v1::JobSpec& spec, const std::string& model = "");

  /// Runs the background calls, and fills the worker's slots.
  void lease(PretendWorker& worker);
  void report(const PretendWorker& worker, const ItemReport& report);
  /// Each worker does one item.
  void step();
  /// Throws if it takes too long.
  void run_until(const std::function<bool()>& condition);
  v1::JobStatus finish(int64_t job);
  v1::JobStatus tune(const v1::JobSpec& spec) { return finish(submit(spec)); }

  /// The generated ones, as another process would see them.
  std::vector<Record> stored_trials() const;

  test::ScratchFolder folder;
  test::ToyTemplate toy;
  double now_s = 0;
  Settings settings;
  std::optional<ScheduleWriter> db;
  std::optional<Scheduler> scheduler;
  std::deque<PretendWorker> workers;
};

}  // namespace hone::server
