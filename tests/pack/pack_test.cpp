#include "pack/pack.h"

#include <fstream>

#include "schedule_db/serving.h"
#include "tests/support/builtin.h"
#include "tests/support/catch.h"
#include "tests/support/scratch_folder.h"

namespace hone {
namespace {

std::string example_pack_text() {
  std::ifstream file(HONE_SOURCE_DIR "/examples/yolov3-tiny-h100.jsonl");
  return {std::istreambuf_iterator<char>(file), {}};
}

struct ExamplePack {
  Pack pack = parse_pack(example_pack_text(), builtin_operators());
  test::ScratchFolder folder;
  ScheduleWriter db{folder / "hone.db", builtin_catalogue()};
};

}  // namespace

TEST_CASE_METHOD(ExamplePack, "a pack's text reads back as the same pack") {
  const std::string text = pack_text(pack);
  const Pack again = parse_pack(text, builtin_operators());
  CHECK(again.trials.size() == pack.trials.size());
  CHECK(pack_text(again) == text);
  CHECK(kPackOutput.recognises(text));
  CHECK_FALSE(kPackOutput.recognises(R"({"hone_lock": 1})"));
}

TEST_CASE("a pack that is cut short, or has a bad line, is refused") {
  const std::string text = example_pack_text();
  CHECK_THROWS_WITH(parse_pack(text.substr(0, text.rfind("{\"end\"")), builtin_operators()),
                    test::contains("cut short"));
  CHECK_THROWS_WITH(parse_pack(text.substr(0, text.find('\n')) + "\n{}\n", builtin_operators()),
                    test::contains("line 2"));
}

TEST_CASE_METHOD(ExamplePack, "imported records are served, and a second import adds nothing") {
  CHECK(import_pack(db, pack).trials == std::ssize(pack.trials));
  TaskKey key = pack.trials.at(0).record.key;
  key.imported = false;
  CHECK(served_standing(db, key).best.value_or(Record{}).key.imported);

  const ImportCounts second = import_pack(db, pack);
  CHECK(second.trials == 0);
  CHECK(second.workloads == 0);
  CHECK(second.known == std::ssize(pack.trials));
}

TEST_CASE_METHOD(ExamplePack, "records keep their timing version, and a later one is refused") {
  Pack earlier = pack;
  for (PackedTrial& trial : earlier.trials) trial.record.timing_version = 1;
  import_pack(db, parse_pack(pack_text(earlier), builtin_operators()));
  CHECK(db.standing(db.keys(1).at(0)).best.value_or(Record{}).timing_version == 1);
  CHECK(gather_pack(db, pack.devices, true).trials.at(0).record.timing_version == 1);

  earlier.trials.at(0).record.timing_version = kTimingVersion + 1;
  CHECK_THROWS_WITH(parse_pack(pack_text(earlier), builtin_operators()),
                    test::contains("unlike this Hone's"));
}

TEST_CASE_METHOD(ExamplePack, "a pack holds the trials of the devices asked for, and no others") {
  import_pack(db, pack);
  CHECK(gather_pack(db, pack.devices, true).trials.size() == pack.trials.size());
  const Pack other = gather_pack(db, {typical_device(75)}, true);
  CHECK(other.trials.empty());
  CHECK(other.devices.empty());
}

}  // namespace hone
