#include <regex>

#include "graph/sources/autotvm.h"
#include "tests/graph/models.h"
#include "tests/support/builtin.h"
#include "tests/support/catch.h"

namespace hone::test {
namespace {

std::string sample(const std::string& name) {
  return file_bytes(HONE_SOURCE_DIR "/tests/fuzz/seeds/" + name);
}

Texts read_as(const std::string& text, const ImportOptions& options = {}) {
  return workloads_of(import_tasks(text, options));
}

std::string replaced(const std::string& text, const char* pattern, const char* with) {
  return std::regex_replace(text, std::regex(pattern), with);
}

const std::string kNet = "[net]\nwidth=8\nheight=8\nchannels=4\n";

}  // namespace

TEST_CASE("a Darknet cfg follows Darknet's padding, routes and defaults, at batch 1") {
  const TaskList list = import_tasks(sample("network.cfg"), {});
  CHECK(workloads_of(list) ==
        read_as("conv2d h=16 w=32 c=3 k=8 r=3 s=3 pad=1 epilogue=bias+leaky_relu:0.1\n"
                "conv2d h=16 w=32 c=4 k=8 r=1 s=1 epilogue=bias+residual+relu\n"
                "dense m=1 n=10 k=8192 epilogue=bias"));
  CHECK(list.tasks.at(1).nodes.at(0).name == "conv_2");
  CHECK(import_tasks(sample("network.cfg"), {.inputs = {{"input", {3, 3, 8, 8}}}})
            .tasks.at(2)
            .workload == parse_workload("dense m=3 n=10 k=1024 epilogue=bias"));
  CHECK(read_as(kNet + "[convolutional]\nfilters=2\nsize=5\npad=1\ndilation=2\n") ==
        read_as("conv2d h=8 w=8 c=4 k=2 r=5 s=5 pad=4 dilation=2 epilogue=bias+sigmoid"));
}

TEST_CASE("a slip in a Darknet cfg is named with its line") {
  CHECK_THAT(refusal(kNet + "[route]\nlayers=-1\n"),
             contains("line 5, [route]: it reads layer -1"));
  CHECK_THAT(refusal(kNet + "[convolutional]\nfilters=many\n"), contains("filters=many"));
  CHECK_THAT(refusal("[convolutional]\nfilters=1\n"), contains("starts with [net]"));
  const TaskList list = import_tasks(kNet + "[lstm]\n[convolutional]\nfilters=2\n", {});
  CHECK_THAT(list.skipped.at(0).reason, contains("[lstm]"));
  CHECK_THAT(list.skipped.at(1).reason, contains("lstm_0"));
}

TEST_CASE("DeepBench's columns are read by name") {
  CHECK(read_as(sample("convolutions.csv")).at(0) ==
        read_as("conv2d n=2 h=20 w=40 c=3 k=8 r=3 s=5 pad=1,2 stride=1,4").at(0));
  CHECK(read_as(sample("products.csv")) ==
        read_as("dense m=48 n=16 k=1280 weights_order=kn\ndense m=24 n=8 k=96 input_order=km"));
  CHECK(read_as("Our layers\n\"K\";Time (ms);N;M\n4;0,5;3.0;2\n;;;\n") ==
        read_as("dense m=2 n=3 k=4 weights_order=kn"));
  CHECK_THAT(refusal("m,n,k\n1,2,3\n1.000,2,3\n"), contains("line 3: m is \"1.000\""));
  CHECK_THAT(refusal("m,n,k\n1,000,2,3\n"), contains("4 cells"));
  CHECK_THAT(refusal("w,h,c,n,k\n1,1,1,1,1\n"), contains("no column pad_h"));
}

TEST_CASE("options apply to listed workloads, and a slip is named with its line") {
  CHECK(read_as("conv2d h=4 w=4 c=2 k=2 r=1 s=1",
                {.batches = {2, 8}, .precision = Precision::kFp16, .layout = Layout::kNchw}) ==
        read_as("conv2d n=2 h=4 w=4 c=2 k=2 r=1 s=1 precision=fp16 layout=nchw\n"
                "conv2d n=8 h=4 w=4 c=2 k=2 r=1 s=1 precision=fp16 layout=nchw"));
  CHECK_THAT(refusal("dense m=1 n=1 k=1\n\ndense m=1 n=1 q=1\n"), contains("line 3"));
}

TEST_CASE("a listed workload may bear its layer's name") {
  const TaskList list =
      import_tasks("dense m=1 n=2 k=3 @ head#2; last\ndense m=1 n=2 k=3 # a@b", {});
  CHECK(node_names(list.tasks.at(0)) == Texts{"head#2; last", "line 2"});
}

TEST_CASE("a listed fusion is kept apart from the tasks, wherever it stands") {
  const TaskList list = import_tasks("Fusion: dense m=2 n=2 k=3\ndense m=1 n=2 k=3\n", {});
  CHECK(workloads_of(list) == read_as("dense m=1 n=2 k=3"));
  REQUIRE(list.fusions.size() == 1);
  CHECK(list.fusions[0].workload == parse_workload("dense m=2 n=2 k=3"));
}

TEST_CASE("both files of a MetaSchedule database are refused by name") {
  for (const char* line : {R"(["5871932084123", "VQ0AAAAAAAB7CiAgInJvb3QiOiAx"])",
                           R"([0,[[[["GetBlock",[],["root","main"],["b0"]]],[]],[0.1],{},[]]])"}) {
    CHECK_THAT(refusal(line), contains("MetaSchedule"));
    CHECK_THROWS_WITH(read_autotvm_log(line), contains("MetaSchedule"));
  }
}

TEST_CASE("text reads the same however it was saved") {
  for (const char* name :
       {"network.cfg", "workloads.txt", "convolutions.csv", "products.csv", "tuning.log"}) {
    INFO(name);
    const std::string text = sample(name);
    std::string wide = "\xff\xfe", capitals = text;
    for (const char letter : text) wide += {letter, '\0'};
    for (char& letter : capitals) letter = static_cast<char>(std::toupper(letter));
    Texts forms{replaced(text, "\n", "\r\n"),
                replaced(text, "\n", "\r"),
                "\xef\xbb\xbf" + text,
                wide,
                "# notes\n\n" + replaced(text, "\n", " \t\n  "),
                replaced(text, "([=,])", " $1 ")};
    if (!text.starts_with('{')) {
      forms.insert(forms.end(),
                   {capitals, replaced(text, "\n", ";\n"), replaced(text, "\n", " # why\n")});
    }
    if (std::string_view(name).ends_with(".csv")) forms.push_back(replaced(text, ",", ";"));
    for (const std::string& form : forms) {
      INFO(form);
      CHECK(read_as(form) == read_as(text));
    }
  }
}

TEST_CASE("an AutoTVM log gives tasks in both formats, with a notice about fusion") {
  const TaskList list = import_tasks(sample("tuning.log"), {});
  CHECK(workloads_of(list) == read_as("conv2d h=9 w=7 c=4 k=8 r=3 s=3 stride=2,1 pad=0,1,2,3\n"
                                      "dense m=2 n=8 k=16 precision=fp16\n"
                                      "conv2d h=6 w=6 c=4 k=8 r=3 s=3 pad=1,0 groups=4"));
  CHECK_THAT(list.skipped.at(0).reason, contains("conv3d_ncdhw"));
  CHECK_THAT(notices_of(list), contains("fusion"));
}

TEST_CASE("a log's best record has knobs, no error and the least mean cost") {
  const TuningLog log = read_autotvm_log(sample("tuning.log"));
  REQUIRE(log.groups.size() == 4);
  CHECK(log.groups[0].best->line == 2);
  CHECK(log.groups[0].failures.at("no_knobs") == 1);
  CHECK_FALSE(log.groups[1].best);
  CHECK(log.groups[1].failures.at("runtime_device") == 1);
  CHECK(read_autotvm_log(replaced(sample("tuning.log"), "0\\.0015", "1e9")).groups[0].best->line ==
        1);
}

TEST_CASE("a damaged line of a log is reported by number, and the rest is read") {
  const std::string text = sample("tuning.log");
  const std::string damaged =
      text.substr(0, 90) + "\n" + text + "{\"input\": 3}\n" + std::string(5000, '[');
  const TuningLog log = read_autotvm_log(damaged);
  CHECK(log.groups.size() == 4);
  std::vector<size_t> lines;
  for (const DamagedLine& entry : log.damaged) lines.push_back(entry.line);
  CHECK(lines == std::vector<size_t>{1, 8, 9});
  CHECK_THAT(notices_of(import_tasks(damaged, {})), contains("line 8 is damaged"));
  CHECK(read_as(std::string(300, '\0') + "\n" + text) == read_as(text));
  CHECK_THAT(refusal(R"({"i": [["[\"f\"]", "cuda"], [[], []]], "r": [[1], 0], "v": "v0.6"})"),
             contains("Ansor"));
}

}  // namespace hone::test
