#include <cstdlib>

#include "common/text.h"
#include "runtime/scratch_folder.h"
#include "tests/support/catch.h"
#include "tests/worker/any_device/lab.h"

namespace hone::test {
namespace {

/// Empty if it is not installed.
std::string find_sanitizer() {
  const char* path = std::getenv("PATH");
  const std::string folders = std::string(path != nullptr ? path : "") + ":/usr/local/cuda/bin";
  for (const std::string_view folder : split(folders, ":")) {
    const auto program = std::filesystem::path(folder) / "compute-sanitizer";
    if (std::error_code ignored; std::filesystem::is_regular_file(program, ignored)) return program;
  }
  return {};
}

/// What the tool says of every runner that `work` uses.
std::string sanitizer_log(const std::string& tool, const std::function<void(Lab&)>& work) {
  const hone::ScratchFolder logs;
  {
    Lab lab(
        {.runner_wrapper = {find_sanitizer(), "--tool", tool, "--log-file", logs.path() / "%p"}});
    work(lab);
  }
  std::string text;
  for (const auto& file : std::filesystem::directory_iterator(logs.path()))
    text += file_contents(file).value_or("");
  return text;
}

void check_clean(const std::string& log, const std::string& summary) {
  INFO(log.substr(0, 3000));
  CHECK_THAT(log.substr(0, 3000), contains(summary));
  for (const std::string_view line : split(log, "\n")) {
    if (line.find("SUMMARY") != std::string::npos)
      CHECK_THAT(std::string(line), contains("SUMMARY: 0"));
  }
}

void run_sample(Lab& lab) {
  RightKernels kernels(lab);
  add_random_kernels(kernels, lab, lab.device(), 3);
  kernels.check_all();
}

}  // namespace

TEST_CASE("memcheck finds nothing in a sample of each family", "[sanitizer]") {
  HONE_NEEDS_DEVICE();
  if (find_sanitizer().empty()) HONE_SKIP("compute-sanitizer is not installed");
  check_clean(sanitizer_log("memcheck", run_sample), "ERROR SUMMARY: 0 errors");
}

TEST_CASE("racecheck finds nothing in a sample of each family", "[sanitizer]") {
  HONE_NEEDS_DEVICE();
  if (find_sanitizer().empty()) HONE_SKIP("compute-sanitizer is not installed");
  check_clean(sanitizer_log("racecheck", run_sample), "SUMMARY: 0 hazards");
}

}  // namespace hone::test
