#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "bench/replay/replay.h"
#include "tests/support/builtin.h"
#include "tests/support/catch.h"
#include "tests/support/toy_template.h"
#include "tuner/budget.h"
#include "tuner/cost_model.h"

namespace hone::tuner {
namespace {

struct Toy {
  std::shared_ptr<const SearchSpace> space_of(int rows) const {
    const Workload workload = parse_workload(fmt::format("dense m={} n=64 k=64", rows));
    return std::make_shared<SearchSpace>(workload, device, std::array<const Template*, 1>{&family});
  }

  static double time_of(const SearchSpace& space, Point point) {
    return test::simulated_us(space.workload(), space.device(), space.candidate(point));
  }

  /// Every `stride`th config.
  History sweep_of(int rows, int stride) const {
    const auto space = space_of(rows);
    History history{space->workload(), device};
    for (Point point = 0; point < space->size(); point += stride) {
      history.examples.push_back({space->candidate(point), time_of(*space, point)});
    }
    return history;
  }

  static std::vector<Point> run(TaskSearch& search) {
    while (search.can_propose()) {
      const Point point = search.propose();
      search.record(point, time_of(search.space(), point));
    }
    return search.log().started();
  }

  test::ToyTemplate family;
  Device device = typical_device(90);
};

}  // namespace

TEST_CASE_METHOD(Toy, "every strategy tries each config once, and then stops") {
  std::vector<Candidate> some;
  for (const Example& example : sweep_of(100, 2).examples) some.push_back(example.candidate);
  const auto space = std::make_shared<SearchSpace>(space_of(100)->workload(), device, some);
  TaskSearch search(space, {.strategy = parse_strategy(GENERATE("xgb", "ga", "random", "grid"))});
  run(search);
  CHECK(search.log().finished() == 378);
  CHECK(search.stop() == Stop::kExhausted);
}

TEST_CASE_METHOD(Toy, "a seed fixes the proposals, and another seed changes them") {
  const StrategyKind strategy = parse_strategy(GENERATE("xgb", "ga", "random"));
  const auto proposals = [&](uint64_t seed) {
    TaskSearch search(space_of(100), {.strategy = strategy, .seed = seed, .max_trials = 30});
    return run(search);
  };
  CHECK(proposals(1) == proposals(1));
  CHECK(proposals(1) != proposals(2));
}

TEST_CASE_METHOD(Toy, "pending trials are not proposed again, nor more than could be needed") {
  TaskSearch search(space_of(100), {.patience = 10});
  search.record(search.propose(), 100);
  std::set<Point> pending;
  while (search.can_propose()) REQUIRE(pending.insert(search.propose()).second);
  CHECK(pending.size() == 10);
  CHECK_FALSE(search.stop());
  for (const Point point : pending) search.record(point, 99.5);
  CHECK(search.stop() == Stop::kPlateau);
}

TEST_CASE_METHOD(Toy, "a search stops near its roofline, unless early stopping is off") {
  const auto space = space_of(100);
  const double floor_us = 2e-6 * 100 * 64 * 64 / peak_tflops(device, Precision::kFp32);
  const int patience = GENERATE(0, 10);
  TaskSearch search(space, {.patience = patience});
  search.record(search.propose(), 1.02 * floor_us);
  CHECK(search.stop() == (patience > 0 ? std::optional(Stop::kRoofline) : std::nullopt));
}

TEST_CASE_METHOD(Toy, "a CPU's roofline, which kernels often beat, stops no search") {
  device.kind = DeviceKind::kCpu;
  device.vector_bytes = 32;
  TaskSearch search(space_of(100), {.patience = 10});
  const double floor_us = 2e-6 * 100 * 64 * 64 / peak_tflops(device, Precision::kFp32);
  search.record(search.propose(), 1.02 * floor_us);
  CHECK_FALSE(search.stop());
}

TEST_CASE_METHOD(Toy, "failures teach the guided search what to avoid") {
  TaskSearch search(space_of(100), {.max_trials = 60});
  int failures = 0;
  while (search.can_propose()) {
    const Point point = search.propose();
    const bool fails = search.space().candidate(point).config.at("c") < 2;  // Half of all.
    failures += fails ? 1 : 0;
    search.record(point, fails ? Latency() : time_of(search.space(), point));
  }
  CHECK(search.log().finished() == 60);
  CHECK(failures <= 10);
}

TEST_CASE_METHOD(Toy, "the cost model carries what it learnt to another workload") {
  const auto space = space_of(300);
  const auto favourite_us = [&](std::span<const History> histories) {
    const std::vector<float> times = CostModel(histories, device).predict(*space);
    return time_of(*space, static_cast<Point>(std::ranges::min_element(times) - times.begin()));
  };
  const double best_us = *subsample(sweep_of(300, 1).examples, 2).front().latency_us;
  CHECK(favourite_us({}) > 1.2 * best_us);
  CHECK(favourite_us(std::array{sweep_of(100, 5), sweep_of(200, 11)}) < 1.08 * best_us);
}

TEST_CASE_METHOD(Toy, "a near workload's winner is tried right after the fallback") {
  const History near = sweep_of(100, 1);
  const auto space = space_of(200);
  TaskSearch search(space, {.max_trials = 2}, find_warm_start(*space, std::array{near}));
  CHECK(space->candidate(run(search).back()).config ==
        subsample(near.examples, 2).front().candidate.config);
  CHECK(find_warm_start(*space_of(100'000), std::array{near}).winners.empty());
}

TEST_CASE_METHOD(Toy, "warm starts get a third of the trials of searches that all stop at once") {
  TaskSearch search(space_of(100), {.patience = default_budget(device, 28, 0).patience});
  while (search.can_propose()) search.record(search.propose(), 100);
  REQUIRE(search.stop() == Stop::kPlateau);
  CHECK(3 * default_budget(device, 28, 28).trials <= int64_t{28} * search.log().finished());
}

TEST_CASE_METHOD(Toy, "a layer's five ranges get two to three times the trials of one size") {
  const int64_t one_size = default_budget(device, 28, 0).trials;
  const int64_t ranges = default_budget(device, 140, 0, 112).trials;
  CHECK(ranges > 2 * one_size);
  CHECK(ranges < 3 * one_size);
}

TEST_CASE_METHOD(Toy, "on the CPU too, warm starts get as far as their transferred winners") {
  device.kind = DeviceKind::kCpu;
  CHECK(default_budget(device, 28, 28).trials == int64_t{28} * 3);
  CHECK(default_budget(device, 28, 0).trials == int64_t{28} * 6);
}

TEST_CASE_METHOD(Toy, "trials from before a template's knobs changed still teach") {
  History old = sweep_of(100, 400);
  old.examples = {{{&family, parse_config("a=1 b=2 c=3 gone=4")}, 5.0},
                  {{&family, parse_config("a=7 b=7 c=0 d=0")}, 6.0},
                  {{&family, parse_config("a=99 b=0 c=0 d=0")}, 7.0}};
  const std::vector<Example> kept = under_todays_knobs(old).examples;
  REQUIRE(kept.size() == 1);
  CHECK(kept[0].candidate.config == parse_config("a=1 b=2 c=3 d=0"));
}

TEST_CASE_METHOD(Toy, "a layer that the model repeats gets the next trial") {
  TaskSearch slow(space_of(300), {});
  TaskSearch fast(space_of(100), {});
  slow.record(slow.propose(), 300);
  CHECK(choose_task(std::array<ActiveTask, 2>{{{&slow, 1}, {&fast, 1}}}) == 1U);
  fast.record(fast.propose(), 100);
  CHECK(choose_task(std::array<ActiveTask, 2>{{{&slow, 1}, {&fast, 1}}}) == 0U);
  CHECK(choose_task(std::array<ActiveTask, 2>{{{&slow, 1}, {&fast, 4}}}) == 1U);
  fast.propose();
  CHECK(choose_task(std::array<ActiveTask, 2>{{{&slow, 1}, {&fast, 99}}}, Sharing::kEvenly) == 0U);
}

TEST_CASE_METHOD(Toy, "in replay, the guided search needs a fraction of the random one's trials") {
  const replay::Replay replay(sweep_of(100, 1), {}, 4);
  const auto trials = [&](StrategyKind strategy) {
    int sum = 0;
    for (int seed = 0; seed < 4; ++seed)
      sum += replay::trials_to_succeed(replay.run(strategy, seed));
    return sum;
  };
  CHECK(3 * trials(StrategyKind::kXgb) < trials(StrategyKind::kRandom));
}

TEST_CASE_METHOD(Toy, "a replay learns nothing from a twin of its workload") {
  const History sweep = sweep_of(100, 3);
  CHECK(replay::Replay(sweep, std::array{sweep_of(200, 3)}, 4).run(StrategyKind::kXgb, 0) ==
        replay::Replay(sweep, {}, 4).run(StrategyKind::kXgb, 0));
}

}  // namespace hone::tuner
