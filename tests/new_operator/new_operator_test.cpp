#include <fcntl.h>
#include <hone/client.h>

#include <nlohmann/json.hpp>

#include "client/c_boundary.h"
#include "common/output_file.h"
#include "runtime/child_process.h"
#include "runtime/libraries.h"
#include "runtime/scratch_folder.h"
#include "tests/new_operator/scan/scan.h"
#include "tests/support/catch.h"
#include "worker/harness/rig.h"

namespace hone::test {
namespace {

constexpr const char* kScan = "scan rows=6 length=40 pitch=48";

/// A database in which a private server and worker have tuned the scan.
class TunedScan {
 public:
  static const TunedScan& instance() {
    static const TunedScan tuned;
    return tuned;
  }

  std::string path(const char* name) const { return folder_.path() / name; }

  /// What it printed, with its exit status first if it failed.
  std::string run(const std::vector<std::string>& command) const {
    const Descriptor output(
        open(path("output").c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600));
    const int status = ChildProcess(command, {.descriptors = {{output.get(), 1}},
                                              .variables = {"XDG_CACHE_HOME=" + path("cache")}})
                           .wait();
    return (status == 0 ? "" : describe_status(status)) + file_contents(path("output")).value();
  }

  std::string tunectl(std::vector<std::string> words) const {
    words.insert(words.begin(), SCAN_PROGRAMS "/tunectl");
    words.insert(words.end(), {"--workload", kScan, "--device", "cpu", "--db", path("hone.db")});
    return run(words);
  }

 private:
  ScratchFolder folder_;

 public:
  const std::string table = tunectl({"submit"});
};

}  // namespace

TEST_CASE("a new operator is tuned, and its wrong kernel is caught and never best") {
  const TunedScan& tuned = TunedScan::instance();
  CHECK_THAT(tuned.table, contains("6 rows of 40") && contains("2 ok, 1 wrong_result"));
  const auto best = nlohmann::json::parse(tuned.tunectl({"best", "--json"})).at("tasks").at(0);
  CHECK(best.at("workload") == kScan);
  CHECK(best.at("best").at("template") == "rows");
  CHECK(best.at("best").at("config").at("together") < 4);
  CHECK_THAT(tuned.tunectl({"trials", "--outcome", "wrong_result", "--json"}),
             contains("sums: 80 of 240 outputs (33.3%) were not written; the first, row=4 i=0") &&
                 contains("row 4-5, i 0-39"));
  CHECK_THAT(tuned.tunectl({"explain"}), contains("there are fewer rows"));
}

TEST_CASE("a new operator is queried and launched through the C interface") {
  hone_client client(StoreAddress({.database = TunedScan::instance().path("hone.db")}),
                     scan_catalogue());
  const hone_query_options options{.size = sizeof options, .device = "cpu"};
  hone_answer* answer = nullptr;
  hone_kernel* kernel = nullptr;
  hone_layer* layer = nullptr;
  REQUIRE(hone_query(&client, &kScan, 1, &options, &answer) == HONE_OK);
  CHECK(hone_answer_describe(answer)->latency_us > 0);
  REQUIRE(hone_kernel_load(answer, nullptr, &kernel) == HONE_OK);
  REQUIRE(hone_kernel_pack(kernel, nullptr, 0, nullptr, &layer) == HONE_OK);

  std::vector<float> values(6 * 48, 0.5), sums(6 * 40), totals(6);
  const auto tensor = [&](Buffer buffer, std::vector<float>& data) {
    hone_tensor wanted =
        hone_answer_parameter(answer, static_cast<hone_buffer>(static_cast<int>(buffer) + 1))
            ->tensor;
    wanted.data = data.data();
    return wanted;
  };
  const std::array tensors{tensor(Scan::kValues, values), tensor(Scan::kSums, sums),
                           tensor(Scan::kTotals, totals)};
  CHECK(hone_layer_launch(layer, tensors.data(), 2, nullptr) == HONE_BAD_INPUT);
  CHECK(std::string(hone_last_error()) == "totals is missing");
  CHECK(hone_layer_launch(layer, tensors.data(), 3, nullptr) == HONE_OK);
  CHECK(sums[5 * 40 + 9] == 5);
  CHECK(totals == std::vector<float>(6, 20));
  hone_layer_free(layer);
  hone_kernel_free(kernel);
  hone_answer_free(answer);
}

TEST_CASE("a new operator is exported, with a self-check that judges each of its outputs") {
  const TunedScan& tuned = TunedScan::instance();
  CHECK_THAT(tuned.tunectl({"export", "-o", tuned.path("out")}),
             contains("workload_task_1_launch"));
  const std::string source = tuned.path("out/kernels/task_1.cpp");
  const auto self_check = [&] {
    REQUIRE(tuned
                .run({"c++", "-std=c++17", source, tuned.path("out/kernels/tables.cpp"),
                      tuned.path("out/check/self_check.cpp"), "-o", tuned.path("check")})
                .empty());
    return tuned.run({tuned.path("check")});
  };
  CHECK_THAT(self_check(), contains("1 of 1 tasks are right"));

  std::string text = file_contents(source).value();
  write_whole_file(source, text.insert(text.find("totals[row] = ") + 14, "1 + "));
  CHECK_THAT(self_check(), contains("wrong outputs") && contains("0 of 1 tasks are right"));
}

TEST_CASE("a program knows only the operators that it was handed") {
  CHECK_THROWS_WITH(scan_catalogue().operators.parse("dense m=1 n=1 k=1"),
                    "unknown operator \"dense\"; use one of scan");
}

TEST_CASE("a new operator's reference compiles for a GPU") {
  if (!find_library(Library::kNvrtc).found()) HONE_SKIP("there is no NVRTC");
  const Compilation harness =
      compile(harness_kernels(90, scan_catalogue().operators).at("hone_reference_ScanJob"));
  INFO(harness.log);
  CHECK(harness.binary.find("hone_reference_ScanJob") != std::string::npos);
}

}  // namespace hone::test
