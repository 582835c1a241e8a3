#include "worker/harness/problem.h"

#include <cmath>
#include <span>

#include "tests/support/builtin.h"
#include "tests/support/catch.h"
#include "tests/support/random_workloads.h"

namespace hone::test {

namespace {

ProblemKey problem_of(const Workload& workload) {
  return {workload, workload.op().test_cases().usual.inputs};
}

}  // namespace

TEST_CASE("random inputs give outputs that vary, and seldom hit a clamp") {
  const std::unique_ptr<Rig> rig = make_cpu_rig();
  WorkloadDraws draws(5);
  for (int checked = 0; checked < 150;) {
    const Workload workload = draws.workload();
    const int64_t outputs = workload.signature().find(Linear::kOutput)->elements();
    const auto* conv = workload.as<Conv2d>();
    const bool padded_beyond =
        conv != nullptr && (conv->shape.h < 7 || conv->shape.w < 7 || conv->shape.transposed);
    if (workload.flops() > 4'000'000 || outputs < 1000 || linear(workload).output_channels() < 16 ||
        padded_beyond || linear(workload).output_type == ElementType::kI32)
      continue;
    ++checked;
    HostAnswers answers({{}, 0});
    const DeviceProblem problem(*rig, problem_of(workload), answers);
    const auto* values = reinterpret_cast<const float*>(problem.reference_address(Linear::kOutput));
    const auto [least, most] = std::ranges::minmax(std::span(values, static_cast<size_t>(outputs)));
    INFO(to_text(workload));
    CHECK(
        std::all_of(values, values + outputs, [](float value) { return std::abs(value) < 1000; }));
    CHECK(least < most);
    // Half may lie at the bottom, under a ReLU.
    CHECK(std::count(values, values + outputs, most) < outputs / 5);
    CHECK(std::count(values, values + outputs, least) < outputs * 4 / 5);
  }
}

TEST_CASE("a problem in use stays in a full cache, and one that is not in use goes") {
  const std::unique_ptr<Rig> rig = make_cpu_rig();
  ProblemCache cache(*rig, 1);
  const ProblemKey first = problem_of(parse_workload("dense m=2 n=2 k=2")),
                   second{first.workload, first.workload.op().test_cases().strict.at(0).inputs};
  const std::shared_ptr<DeviceProblem> held = cache.get(first);
  const std::weak_ptr<DeviceProblem> dropped = cache.get(second);
  cache.get(problem_of(parse_workload("dense m=3 n=3 k=3")));
  CHECK(cache.get(first) == held);
  CHECK(dropped.expired());
}

TEST_CASE("an answer's usual size is the geometric mean of its sizes, however far apart") {
  std::vector<double> values{0, INFINITY, 1e-310, 1e299, -1e11};
  for (int i = 0; i < 1000; ++i) values.insert(values.end(), {1e-200, 1e-200, -1e200, 1e200});
  for (double& each : values) each *= 2;
  std::vector<double> stored(values.size());
  const auto address = [](auto& each) { return reinterpret_cast<uint64_t>(each.data()); };
  CHECK(std::abs(portable::store_answer(portable::Type::kF64, address(values), address(stored),
                                        std::ssize(values)) -
                 2) < 1e-9);
  CHECK(stored == values);
}

}  // namespace hone::test
