#include "schedule_db/unconfirmed.h"
#include "schedule_db/writer.h"
#include "tests/schedule_db/stub_template.h"
#include "tests/support/catch.h"
#include "tests/support/scratch_folder.h"

namespace hone {
namespace {

struct MarkedShelf {
  MarkedShelf() {
    db.put_device(typical_device(90));
    db.commit();
  }

  /// Stores the trial, and says whether caches learn of it.
  bool moves_marks(const Record& record) {
    const uint64_t before = db.change_marks().total();
    db.add_trial(record);
    db.commit();
    return db.change_marks().total() != before;
  }

  test::ScratchFolder folder;
  ScheduleWriter db{folder / "hone.db", test::kFirstVersion.catalogue()};
  Record trial{.key = {device_name(typical_device(90)), parse_workload("dense m=8 n=16 k=32")},
               .template_name = "simt",
               .template_hash = test::kFirstVersion.hash(),
               .config = {{"tile", 2}},
               .result = {.latency_us = 10}};
};

}  // namespace

TEST_CASE_METHOD(MarkedShelf, "caches learn when a device stops being only imported") {
  trial.key.imported = true;
  CHECK(moves_marks(trial));
  REQUIRE(db.is_only_imported(trial.key.device));
  trial.key.imported = false;
  const uint64_t before = db.change_marks().of_all();
  moves_marks(trial);
  CHECK(db.change_marks().of_all() > before);
  trial.key.workload = parse_workload("dense m=9 n=16 k=32");
  CHECK_FALSE(moves_marks(trial));
}

TEST_CASE_METHOD(MarkedShelf, "caches learn when a kernel that did not compile has run") {
  Record imported = trial;
  imported.key.imported = true;
  Record failed = trial;
  failed.result = {.outcome = Outcome::kCompileError, .message = "it is refused"};
  CHECK(moves_marks(failed));
  REQUIRE(FailedKernels(db, trial.key).retires(imported));

  Record other = trial;
  other.config = {{"tile", 3}};
  CHECK_FALSE(moves_marks(other));
  trial.key.cache = CacheMode::kCold;
  CHECK(moves_marks(trial));
  CHECK_FALSE(FailedKernels(db, failed.key).retires(imported));
}

}  // namespace hone
