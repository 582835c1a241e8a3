#include <cmath>

#include "tests/authored/kernel_folder.h"
#include "tuner/knob_features.h"
#include "tuner/task_search.h"

namespace hone::test {
namespace {

/// Of its 2^30 configs, about one in 8,000 is legal, and A and B cannot move alone.
authored::SharedKernel kernel_with_a_billion_configs() {
  KernelFolder folder;
  std::string knobs = "THREADS = [64]";
  for (const char* name : {"A", "B", "C", "D", "E", "F"})
    knobs += fmt::format("\n{} = \"range(1, 33)\"", name);
  folder.change("THREADS = [32, 64, 2048]", knobs);
  return folder.change("\"THREADS >= 64\"", R"("A + B == 33", "C * D == 24", "(E + F) % 2 == 0")")
      .read();
}

tuner::SharedSpace space_of(const Template* family, const Workload& workload) {
  return std::make_shared<tuner::SearchSpace>(workload, typical_device(90), std::span(&family, 1));
}

TEST_CASE("a billion configs are sampled, and a search finds a best that is not in the sample") {
  const authored::SharedKernel kernel = kernel_with_a_billion_configs();
  const Workload workload = kernel->workloads().at(0);
  const tuner::SharedSpace sample = space_of(kernel.get(), workload);
  REQUIRE(sample->size() == 8192);
  const Config best = parse_config("THREADS=64 A=9 B=24 C=6 D=4 E=27 F=5");
  REQUIRE_FALSE(sample->find("scale", best));

  tuner::TaskSearch search(sample, {.max_trials = 150});
  while (!search.stop()) {
    const tuner::Point point = search.propose();
    const Config config = search.space().candidate(point).config;
    REQUIRE_FALSE(why_illegal(*kernel, workload, typical_device(90), config));
    double latency_us = 10;
    for (const auto& [knob, value] : config)
      latency_us += std::abs(static_cast<double>(value - best.at(knob)));
    search.record(point, latency_us);
  }
  CHECK(search.log().best_us() == 10.0);
}

TEST_CASE("what the compiler reported of some configs is predicted for the others") {
  KernelFolder folder;
  folder.change("THREADS = [32, 64, 2048]",
                "THREADS = [64]\nA = \"range(1, 16, 2)\"\nB = \"range(1, 16, 2)\"");
  const authored::SharedKernel kernel = folder.read();
  const tuner::SharedSpace space = space_of(kernel.get(), kernel->workloads().at(0));
  tuner::TrialLog blind(space->size()), informed(space->size());
  std::vector<tuner::Point> tried;
  for (tuner::Point point = 0; point < space->size(); point += 3) {
    const Config config = space->candidate(point).config;
    informed.note_report(tried.emplace_back(point),
                         {.registers = static_cast<int>(config.at("A") * config.at("B"))});
  }
  const size_t registers = tuner::KnobFeatures(*space, blind, tried, {})(0).size();
  const tuner::KnobFeatures features(*space, informed, tried, {});
  const auto predicted = [&](const char* config) {
    return features(space->find("scale", parse_config(config)).value()).at(registers);
  };
  CHECK(predicted("THREADS=64 A=3 B=1") < predicted("THREADS=64 A=5 B=7"));
  CHECK(predicted("THREADS=64 A=5 B=7") < predicted("THREADS=64 A=13 B=15"));
}

TEST_CASE(
    "a kernel that implements an operator takes every other trial, until its configs run out") {
  KernelFolder folder;
  folder.text =
      "name = \"mine\"\nsource = \"scale.cu\"\nimplements = \"dense\"\ngrid = 1\nblock = "
      "32\n[knobs]\nA = \"range(15)\"";
  const authored::SharedKernel kernel = folder.read();
  const Catalogue catalogue = authored::with_kernels(builtin_catalogue(), {&kernel, 1});
  const std::array families{catalogue.find_template("simt"), catalogue.find_template("mine")};
  const Workload workload = catalogue.operators.parse("dense m=256 n=256 k=256");
  tuner::TaskSearch search(
      std::make_shared<tuner::SearchSpace>(workload, typical_device(90), families), {});
  int own = 0;
  for (int trial = 1; trial <= 40; ++trial) {
    const tuner::Point point = search.propose();
    own += search.space().has_estimate(point) ? 0 : 1;
    search.record(point, 5.0 + point % 7);
    if (trial == 20) CHECK(own == 10);
  }
  CHECK(own == 15);
}

}  // namespace
}  // namespace hone::test
