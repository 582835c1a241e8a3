#include "tests/authored/kernel_folder.h"

namespace hone::test {
namespace {

TEST_CASE("each slip in a kernel file is refused with its line") {
  struct Slip {
    std::string from, to, message;
  };
  const std::vector<Slip> slips{
      {"rules", "rulse", "kernel.toml:6: unknown key \"rulse\" (did you mean \"rules\"?)"},
      {"shape", "shap", "kernel.toml:14: unknown key \"shap\""},
      {"n // THREADS", "n // THREAD",
       "kernel.toml:4: \"n // THREAD\": unknown name \"THREAD\" (did you mean"},
      {"n // THREADS", "n // (THREADS - 64)",
       "kernel.toml:4: \"n // (THREADS - 64)\" divides by zero"},
      {"n // THREADS", "n / 3",
       "kernel.toml:4: \"n / 3\" is 1365.33 with n=4096, which is no whole number"},
      {"THREADS >= 64", "n % (THREADS - 32) == 0",
       "kernel.toml:6: \"n % (THREADS - 32) == 0\" divides by zero"},
      {"THREADS >= 64\"", "THREADS >= 64\",\n\"THREADS < 64\"",
       "kernel.toml:7: \"THREADS < 64\": no config was found that satisfies this rule and those "
       "before it"},
      {"THREADS >= 64", "THREADS = 64", "kernel.toml:6: \"THREADS = 64\": \"=\" is no operator"},
      {"[\"n\"]", "[\"THREADS\"]", "kernel.toml:14: \"THREADS\": unknown name"},
      {"[\"n\"]", "[\"n - n\"]", "kernel.toml:14: \"n - n\" is 0"},
      {"[\"THREADS\"]", "[THREADS]",
       "kernel.toml:5: this is not TOML; text and expressions need quotes"},
      {"\"scale\"", "“scale”", "kernel.toml:1: this is not TOML; use straight quotes"},
      {"\"scale\"", "\"a b\"", "kernel.toml:1: \"a b\" is no name"},
      {"scale.cu", "scales.cu", "kernel.toml:2: cannot open"},
      {"float32", "float23", "kernel.toml:13: unknown type"},
      {"float32", "int64", "kernel.toml:12: x may hold indices"},
      {"\"input\"", "\"imput\"",
       "kernel.toml:15: unknown role \"imput\" (did you mean \"input\"?)"},
      {"\"output\"", "\"output\"\nflops = \"n\"",
       "kernel.toml:21: `flops` is read as part of an argument"},
      {"\"input\"", "\"input\"\nrange = [2, 1]", "kernel.toml:12: the range of x must go up"},
      {"\"output\"", "\"input\"", "no argument has the role \"output\""},
      {"\"y\"", "\"x\"", "kernel.toml:17: there are two arguments named x"},
      {"2048]", "0.5]", "kernel.toml:10: this needs a whole number, not 0.5"},
      {"2048]", "64]\nn = [1]", "kernel.toml:11: n is already the name"},
      {"reference = \"reference.cpp\"", "", "kernel.toml:17: nothing says what y should be"},
      {"[sizes]", "flags = [\"-o/tmp/x\"]\n[sizes]", "kernel.toml:7: \"-o/tmp/x\" is no flag"},
      {"grid = [\"n // THREADS\"]", "", "a CUDA kernel needs `grid`"}};
  for (const auto& [from, to, message] : slips) {
    const std::string complaint = KernelFolder().change(from, to).complaint();
    CAPTURE(to, complaint);
    CHECK(says(complaint, message));
  }
}

TEST_CASE("a workload's text is read back as it was, with its names' letter case") {
  const Workload workload = KernelFolder().change("\"x\"", "\"X\"").read()->workloads().at(0);
  const Workload read = builtin_catalogue().operators.parse(to_text(workload));
  CHECK(read == workload);
  CHECK(read.signature().parameters.at(0).name == "X");
  CHECK(read.signature().parameters.at(1).bytes() == 4 * 4096);
}

TEST_CASE("the source is the template's, the reference and the sizes are the workload's") {
  KernelFolder folder;
  const authored::SharedKernel first = folder.read();
  const auto is_same_workload = [&](const authored::SharedKernel& other) {
    return other->workloads() == first->workloads();
  };

  const authored::SharedKernel resized = folder.read("kernel.toml", {.sizes = {"n=128"}});
  CHECK((!is_same_workload(resized) && resized->hash() == first->hash()));

  folder.change("name", "\xef\xbb\xbf# A comment.\r\n\r\nname");
  folder.write("reference.cpp", "void reference(const float* x, float* y) {}\r\n");
  const authored::SharedKernel resaved = folder.read("other.toml");
  CHECK((is_same_workload(resaved) && resaved->hash() == first->hash()));

  folder.write("scale.cu", "edited");
  CHECK((is_same_workload(folder.read()) && folder.read()->hash() != first->hash()));
  folder.write("reference.cpp", "edited");
  CHECK_FALSE(is_same_workload(folder.read()));
}

TEST_CASE("a kernel does not apply to a text that claims smaller arrays than its sizes give") {
  const authored::SharedKernel kernel = KernelFolder().read();
  std::string text = to_text(kernel->workloads().at(0));
  CHECK_FALSE(kernel->why_not_for(builtin_catalogue().operators.parse(text), typical_device(90)));
  text.replace(text.find("f32:4096"), 8, "f32:8");
  CHECK(kernel->why_not_for(builtin_catalogue().operators.parse(text), typical_device(90)));
}

TEST_CASE("a config that breaks a rule or the device's limits is not legal") {
  const authored::SharedKernel kernel = KernelFolder().read();
  CHECK(legal_configs(*kernel, kernel->workloads().at(0), typical_device(90)) ==
        std::vector<Config>{{{"THREADS", 64}}});
}

TEST_CASE("a T1 problem gives its knobs, rules, launch and arguments") {
  KernelFolder folder;
  folder.text = R"json({"ConfigurationSpace": {
    "TuningParameters": [{"Name": "THREADS", "Type": "int", "Values": "[2**i for i in range(4, 8)]"},
                         {"Name": "tile", "Type": "int", "Values": "[1, 3]"}],
    "Conditions": [{"Expression": "32 <= THREADS * tile <= 96"}]},
  "KernelSpecification": {"Language": "CUDA", "KernelName": "scale", "KernelFile": "scale.cu",
    "LocalSize": {"X": "THREADS"}, "GlobalSize": {"X": "1"}, "GridDivX": ["THREADS", "tile"], "ProblemSize": [1000],
    "Arguments": [
      {"Name": "x", "Type": "float", "MemoryType": "Vector", "AccessType": "ReadOnly", "FillType": "Random",
       "MemType": "Constant", "Size": "ProblemSize[0] + max(tile)"},
      {"Name": "y", "Type": "double", "MemoryType": "Vector", "AccessType": "WriteOnly", "Size": 1000}]}})json";
  CHECK(says(folder.complaint("problem.json"), "pass --reference"));
  const authored::SharedKernel kernel = folder.read("problem.json", {.reference = "reference.cpp"});
  const Workload workload = kernel->workloads().at(0);
  CHECK(says(to_text(workload), "arrays=x:input:f32:1003,y:output:f64:1000"));
  CHECK(legal_configs(*kernel, workload, typical_device(80)).size() == 4);
  const Kernel launch =
      kernel->recipe(workload, typical_device(80), {{"THREADS", 32}, {"tile", 3}}).launch.at(0);
  CHECK(launch.grid == std::array<int64_t, 3>{11, 1, 1});
  CHECK(launch.symbols.at(0).bytes == 4 * 1003);
  CHECK(says(folder.change("[1, 3]", "[1.5]").complaint("problem.json"),
             "problem.json: TuningParameters[1]: a knob takes whole"));
}

}  // namespace
}  // namespace hone::test
