// What a job with the default budget spends on the many ranges of one layer.
#include "runtime/scratch_folder.h"
#include "tests/server/rig.h"
#include "tests/support/catch.h"

namespace hone::server {
namespace {

struct OneLayersRanges : Rig {
  OneLayersRanges() {
    add_worker({.info = {.device = typical_device(90),
                         .toolchain = "tools",
                         .libraries = {"cudnn"},
                         .search_slots = 4,
                         .sweep_slots = 1}});
    spec.mutable_import_options()->add_inputs("input=1x8..512");
    spec.mutable_tuning()->add_only("node_MatMul_39");
    spec.mutable_tuning()->set_early_stop(-1);
  }
  int64_t start() {
    return submit(spec, file_contents(HONE_SOURCE_DIR "/bench/models/bert-base.onnx").value());
  }

  v1::JobSpec spec;
};

}  // namespace

TEST_CASE_METHOD(OneLayersRanges, "only a layer's greatest range meets the vendor, unless asked") {
  const bool is_asked = GENERATE(false, true);
  if (is_asked) spec.mutable_tuning()->set_trials(2);
  const v1::JobStatus status = finish(start());
  REQUIRE(status.tasks_size() > 2);
  CHECK(is_asked == std::ranges::none_of(status.notices(), [](const std::string& notice) {
          return notice.starts_with("of a layer's ranges");
        }));
  for (int i = 0; const v1::TaskStatus& task : status.tasks()) {
    CHECK(task.standing().has_best());
    CHECK(task.standing().has_vendor() == (is_asked || ++i == status.tasks_size()));
  }
}

TEST_CASE_METHOD(OneLayersRanges,
                 "the least range has its final while the greatest still searches") {
  const int64_t job = start();
  run_until([&] { return scheduler->status(job).tasks(0).state() == v1::STATE_DONE; });
  const size_t trials_by_then = stored_trials().size();
  finish(job);
  CHECK(stored_trials().size() > trials_by_then + 20);
}

}  // namespace hone::server
