#include <filesystem>
#include <fstream>

#include "bench/replay/replay.h"
#include "graph/import.h"
#include "tests/support/builtin.h"
#include "tests/support/catch.h"
#include "tuner/cost_model.h"
#include "tuner/recorded.h"

namespace hone::tuner {
namespace {

const std::vector<History>& prior() {
  static const std::vector<History> histories = read_prior(builtin_catalogue());
  return histories;
}

namespace fs = std::filesystem;

const fs::path kRoot = HONE_SOURCE_DIR;

void check_prior_has_no_layer_of(const fs::path& source) {
  ImportOptions options;
  if (source.stem() == "bert-base") add_input(options, "input=1x128");
  const TaskList list = import_tasks(read_source(source), options, builtin_operators());
  REQUIRE_FALSE(list.tasks.empty());
  for (const Task& task : list.tasks) {
    INFO(source << ": " << to_text(task.workload));
    CHECK(std::ranges::none_of(prior(), [&](const History& history) {
      return replay::is_same_layer(history.workload, task.workload);
    }));
  }
}

void check_prior_has_no_layer_in(const fs::path& folder, std::string_view extension) {
  for (const auto& entry : fs::directory_iterator(folder)) {
    if (entry.path().extension() == extension) check_prior_has_no_layer_of(entry.path());
  }
}

}  // namespace

TEST_CASE("the prior holds no layer of a benchmark") {
  check_prior_has_no_layer_in(kRoot / "bench/models", ".onnx");
  check_prior_has_no_layer_in(kRoot / "examples", ".onnx");
  check_prior_has_no_layer_of(kRoot / "bench/replay/workloads.txt");
}

TEST_CASE("the prior holds no layer of DeepBench") {
  const fs::path folder = kRoot / "../shared/public/deepbench";
  if (!fs::exists(folder)) HONE_SKIP("../shared is absent");
  check_prior_has_no_layer_in(folder, ".csv");
}

// When this fails, the templates have moved too far from the prior: record it again.
TEST_CASE("most of the prior is legal under today's templates, and trains a model") {
  size_t recorded = 0;
  size_t legal = 0;
  for (const History& history : prior()) {
    recorded += history.examples.size();
    legal += under_todays_knobs(history).examples.size();
  }
  CAPTURE(recorded, legal);
  REQUIRE(2 * legal > recorded);

  const History first = under_todays_knobs(prior().front());
  std::vector<Candidate> candidates;
  for (const Example& example : first.examples) candidates.push_back(example.candidate);
  const SearchSpace space(first.workload, first.device, candidates);
  CHECK(CostModel(prior(), first.device).predict(space) !=
        CostModel({}, first.device).predict(space));
}

TEST_CASE("on the recorded sweeps, the guided search needs a fifth of the random one's trials") {
  std::ifstream file(kRoot / "bench/replay/sweeps.csv");
  const std::string csv(std::istreambuf_iterator<char>(file), {});
  std::map<StrategyKind, int> trials;
  for (const History& sweep : parse_recorded(csv, builtin_catalogue())) {
    const replay::Replay replay(under_todays_knobs(sweep), prior(), 4);
    CHECK(replay.space().size() >= 500);
    for (const StrategyKind strategy : {StrategyKind::kXgb, StrategyKind::kRandom}) {
      for (int seed = 0; seed < 5; ++seed)
        trials[strategy] += replay::trials_to_succeed(replay.run(strategy, seed));
    }
  }
  CHECK(5 * trials.at(StrategyKind::kXgb) <= trials.at(StrategyKind::kRandom));
}

}  // namespace hone::tuner
