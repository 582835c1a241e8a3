#include <fstream>
#include <future>
#include <sstream>

#include "schedule_db/maintenance.h"
#include "schedule_db/sql.h"
#include "schedule_db/writer.h"
#include "tests/support/catch.h"
#include "tests/support/scratch_folder.h"

namespace hone {
namespace {

std::string bytes_of(const std::filesystem::path& file) {
  std::ostringstream bytes;
  bytes << std::ifstream(file).rdbuf();
  return bytes.str();
}

void run_sql(const std::filesystem::path& file, const std::string& script) {
  sql::Connection(file, sql::Access::kWrite).run_script(script);
}

}  // namespace

TEST_CASE("a missing file reads as empty, and reading does not create it") {
  const test::ScratchFolder folder;
  const ScheduleReader db(folder / "hone.db", {});
  CHECK(db.devices().empty());
  CHECK_FALSE(db.standing({"cpu", parse_workload("dense m=1 n=1 k=1")}).best);
  CHECK(std::filesystem::is_empty(folder.path()));
}

TEST_CASE("what was committed is kept, and the rest is not, under any file name") {
  const test::ScratchFolder folder;
  const auto file = folder / "new folder/a?mode=memory#%41.db";
  {
    ScheduleWriter db(file, {});
    db.put_device(typical_device(90));
    db.commit();
    db.put_device(typical_device(80));
  }
  CHECK(ScheduleReader(file, {}).devices() == std::vector{typical_device(90)});
}

TEST_CASE("a file that is not ours, or is newer, is refused and left as it was") {
  const test::ScratchFolder folder;
  const auto file = folder / "hone.db";
  std::string cause;
  SECTION("text") {
    std::ofstream(file) << std::string(200, 'x');
    cause = "not a Hone database";
  }
  SECTION("foreign") {
    run_sql(file, "CREATE TABLE recipes (name)");
    cause = "another program's";
  }
  SECTION("newer") {
    ScheduleWriter(file, {}).commit();
    run_sql(file, "PRAGMA user_version = 99");
    cause = "schema 99";
  }
  SECTION("cut short") {
    ScheduleWriter(file, {}).commit();
    std::filesystem::resize_file(file, 5000);
    cause = "damaged";
  }
  const std::string before = bytes_of(file);
  CHECK_THROWS_WITH(ScheduleWriter(file, {}), test::contains(cause));
  CHECK_THROWS_WITH(ScheduleReader(file, {}), test::contains(cause));
  CHECK(bytes_of(file) == before);
}

TEST_CASE("a second writer is refused, or waits and says so, by any name of the file") {
  const test::ScratchFolder folder;
  std::optional<ScheduleWriter> first(std::in_place, folder / "hone.db", TemplateVersions{});
  std::filesystem::create_symlink(folder / "hone.db", folder / "link.db");
  CHECK_THROWS_WITH(ScheduleWriter(folder / "link.db", {}), test::contains("another process"));

  std::promise<void> waiting;
  auto second = std::async(std::launch::async, [&] {
    return ScheduleWriter(folder / "hone.db", {}, [&] { waiting.set_value(); }).devices().size();
  });
  waiting.get_future().wait();
  first->put_device(typical_device(90));
  first->commit();
  first.reset();
  CHECK(second.get() == 1);
}

TEST_CASE("neither a new name nor a lost lock file lets a second writer in") {
  const test::ScratchFolder folder;
  const ScheduleWriter first(folder / "hone.db", {});
  std::filesystem::path name = folder / "other.db";
  SECTION("moved") { std::filesystem::rename(folder / "hone.db", name); }
  SECTION("linked where another database was") {
    std::filesystem::create_hard_link(folder / "hone.db", name);
    std::filesystem::copy_file(folder / "hone.db.lock", folder / "other.db.lock");
  }
  SECTION("its lock file removed") {
    std::filesystem::remove(folder / "hone.db.lock");
    name = folder / "hone.db";
  }
  CHECK_THROWS_WITH(ScheduleWriter(name, {}), test::contains("another process"));
}

TEST_CASE("a hard link is neither written nor backed up, and the first name still works") {
  const test::ScratchFolder folder;
  ScheduleWriter(folder / "hone.db", {}).commit();
  std::filesystem::create_hard_link(folder / "hone.db", folder / "link.db");
  CHECK_THROWS_WITH(back_up_database(folder / "link.db", folder / "copy.db"),
                    test::contains("hard link"));
  for (int attempt = 0; attempt < 2; ++attempt) {
    CHECK_THROWS_WITH(ScheduleWriter(folder / "link.db", {}), test::contains("hard link"));
  }
  CHECK_NOTHROW(ScheduleWriter(folder / "hone.db", {}));
}

TEST_CASE("unreadable rows are passed over, and a damaged artifact is never returned") {
  const test::ScratchFolder folder;
  ScheduleWriter db(folder / "hone.db", {});
  db.put_device(typical_device(90));
  for (const char* text : {"dense m=1 n=1 k=1", "dense m=2 n=1 k=1", "dense m=3 n=1 k=1"}) {
    db.add_trial({.key = {device_name(typical_device(90)), parse_workload(text)},
                  .result = {.latency_us = 1}});
  }
  const std::string hash = db.put_artifact("a recipe");
  db.commit();
  run_sql(folder / "hone.db",
          "UPDATE tasks SET workload = '1:dense m=1 n=1 k=1 sparsity=2' WHERE id = 1;"
          "UPDATE trials SET config = 'damaged' WHERE id = 2; UPDATE artifacts SET zstd = x'00'");
  CHECK(db.trials({}).size() == 1);
  CHECK(db.keys(10).size() == 2);
  CHECK_THROWS_WITH(db.artifact(hash), test::contains("damaged"));
  db.put_artifact("a recipe");
  CHECK(db.artifact(hash) == "a recipe");
}

}  // namespace hone
