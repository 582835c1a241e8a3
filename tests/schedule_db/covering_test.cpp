#include "hone/v1/query_service.pb.h"
#include "schedule_db/serving.h"
#include "schedule_db/writer.h"
#include "tests/schedule_db/stub_template.h"
#include "tests/support/catch.h"
#include "tests/support/scratch_folder.h"
#include "workload/wire.h"

namespace hone {
namespace {

Workload with_rows(std::string_view m) {
  return parse_workload(fmt::format("dense m={} n=16 k=32", m));
}

struct RangeShelf {
  RangeShelf() {
    db.put_device(typical_device(90));
    request.set_with_recipes(true);
    request.set_with_standings(true);
  }

  /// Its kernel has a block for each row.
  int64_t store(std::string_view m, int64_t workspace_bytes = 0) {
    const TaskKey key{device_name(typical_device(90)), with_rows(m)};
    Recipe recipe{.workload = to_text(key.workload),
                  .binary = fmt::format("binary of {}", m),
                  .launch = {{}}};
    if (key.workload.is_ranged()) recipe.launch[0].rules.push_back({.formula = "m"});
    const TrialResult result{.latency_us = 5};
    const int64_t id = db.add_trial({.key = key,
                                     .template_name = "simt",
                                     .template_hash = "one",
                                     .config = {{"tile", 3}},
                                     .result = result,
                                     .workspace_bytes = workspace_bytes});
    db.add_final(
        key, 0, "",
        std::vector<FinalEntry>{{id, "simt", db.put_artifact(to_artifact(recipe)), result}});
    db.commit();
    return id;
  }

  v1::GetBestReply reply(std::string_view m,
                         const test::StubTemplate& version = test::kFirstVersion) {
    request.clear_workloads();
    request.add_workloads(to_text(with_rows(m)));
    return answer_query(ScheduleReader(folder / "hone.db", version.catalogue()), request);
  }
  int64_t served(std::string_view m) { return reply(m).answers(0).record().id(); }

  test::ScratchFolder folder;
  ScheduleWriter db{folder / "hone.db", test::kFirstVersion.catalogue()};
  v1::GetBestRequest request;
};

}  // namespace

TEST_CASE_METHOD(RangeShelf, "a size gets its own record, else that of the range timed nearest") {
  const int64_t wide = store("1..512"), narrow = store("65..128", 100), exact = store("100");
  CHECK(served("100") == exact);
  CHECK(reply("100").answers(0).record().range().empty());
  CHECK(served("101") == narrow);
  CHECK(served("70..90") == narrow);
  CHECK(served("64") == wide);
  CHECK(served("513") == 0);
  request.mutable_options()->set_max_workspace_bytes(0);
  CHECK(served("101") == wide);
  request.set_cache(v1::CACHE_MODE_COLD);
  CHECK(served("101") == 0);
}

TEST_CASE_METHOD(
    RangeShelf,
    "a range's answer names what was asked, and launches its stored binary at that size") {
  const int64_t id = store("65..128");
  // The template has changed since, and has no part in the launch.
  const v1::GetBestReply given = reply("100", test::kChangedVersion);
  const v1::Answer& answer = given.answers(0);
  CHECK(answer.record().workload() == to_text(with_rows("100")));
  CHECK(answer.record().range() == to_text(with_rows("65..128")));
  CHECK(from_proto(answer.recipe()) == Recipe{.workload = answer.record().workload(),
                                              .binary = "binary of 65..128",
                                              .launch = {{.grid = {100, 1, 1}}}});
  CHECK(given.standings(0).best().id() == id);
  CHECK(given.standings(0).best().artifact_hash() == answer.record().artifact_hash());
  CHECK(reply("101").answers(0).record().artifact_hash() != answer.record().artifact_hash());
}

TEST_CASE_METHOD(RangeShelf,
                 "a range from below an epoch is not served, and its config is the fallback") {
  store("65..128");
  CHECK_THAT(reply("100", test::kMendedVersion).answers(0).message(), test::contains("no search"));
  request.set_allow_fallback(true);
  const v1::Answer answer = reply("100", test::kMendedVersion).answers(0);
  CHECK(answer.unmeasured());
  CHECK(answer.recipe().source() == "mended tile=3");
  CHECK(answer.recipe().workload() == to_text(with_rows("100")));
}

TEST_CASE_METHOD(RangeShelf, "a final of a range tells caches that any answer may have changed") {
  store("1..4");
  const uint64_t before = db.change_marks().of_all();
  store("100");
  CHECK(db.change_marks().of_all() == before);
  store("65..128");
  CHECK(db.change_marks().of_all() > before);
}

}  // namespace hone
