#include <random>

#include "graph/sizes/ladder.h"
#include "tests/graph/models.h"
#include "tests/support/catch.h"
#include "workload/range.h"

namespace hone::test {
namespace {

ImportOptions sized(const Texts& inputs, const std::string& batches = "") {
  ImportOptions options;
  for (const std::string& text : inputs) add_input(options, text);
  if (!batches.empty()) add_batches(options, batches);
  return options;
}

int ranges_that_cover(const TaskList& list, const std::string& workload) {
  const Workload exact = builtin_operators().parse(workload);
  return static_cast<int>(std::ranges::count_if(
      list.tasks, [&](const Task& task) { return covers(task.workload, exact); }));
}

}  // namespace

TEST_CASE("an input's ranges and lists are read back as they were written") {
  for (const char* text : {"ids=1..32x1..512", "image=1x3x320x320,1x3x640..672x640", "x=0..7"}) {
    CHECK(to_text(sized({text}).ranged_inputs.at(0)) == text);
  }
  CHECK(sized({"x=4..4x2"}).inputs == std::vector<InputShape>{{"x", {4, 2}}});
  CHECK(sized({"x=4,2"}).inputs == std::vector<InputShape>{{"x", {4, 2}}});
  CHECK(sized({}, "1..8,32").batch_ranges == std::vector<ExtentRange>{{1, 8}});
}

TEST_CASE("ranges that cannot be are refused with the cause") {
  const std::string model = onnx_model("float[n,t] x, float[n,t] z", "y = Add(x, z)");
  CHECK_THROWS_WITH(sized({"x=1..x4"}), contains("\"1..\" is not an extent"));
  CHECK_THAT(refusal(model, sized({"x=8..2x4"})), contains("ends before it starts"));
  CHECK_THAT(refusal(model, sized({}, "0..4")), contains("--batch is 0..4"));
  CHECK_THAT(refusal(model, sized({"x=1x4,2x4x4"})), contains("different numbers of axes"));
  CHECK_THAT(refusal(model, sized({"x=1x1..4", "z=1x1..8"})), contains("share the extent \"t\""));
  CHECK_THAT(refusal(model, sized({"x=1x4,2x4", "z=1x4,2x4,3x4"})), contains("go together"));
  CHECK_THAT(refusal(model, sized({"w=1..4"})), contains("has no input \"w\""));
}

TEST_CASE("a few ranged tasks cover every size of a range once") {
  const std::string model = onnx_model("float[n,t,8] x, float[8,4] w", "y = MatMul(x, w)");
  const TaskList list = import_tasks(model, sized({"x=1..8x1..64x8"}));
  CHECK(list.tasks.size() <= 8);
  for (int rows = 1; rows <= 8 * 64; ++rows) {
    CAPTURE(rows);
    REQUIRE(ranges_that_cover(list, fmt::format("dense m={} n=4 k=8", rows)) == 1);
  }
  CHECK(workloads_of(import_tasks(model, sized({"x=1x5x8,2x9x8"}))) ==
        workloads_of(import_tasks("dense m=5 n=4 k=8\ndense m=18 n=4 k=8", {})));
}

TEST_CASE("no bucket of the finest ladder pads a large size by more than an eighth") {
  for (const bool is_batch : {true, false}) {
    const Integers tops = sizes::ladder({{1, 5000}, is_batch}, 0);
    CHECK(tops.front() == 1);
    CHECK(tops.back() == 5000);
    for (size_t i = 1; i < tops.size(); ++i) {
      if (is_batch || tops[i - 1] >= 64) CHECK(8 * tops[i] <= 9 * (tops[i - 1] + 1));
    }
  }
}

TEST_CASE("arithmetic on sizes gives what it gives at each point") {
  using sizes::Size;
  const sizes::Box box{{3, 6}, {0, 8}};
  std::mt19937 random(7);
  std::vector<std::pair<Size, std::function<Scalar(Scalar, Scalar)>>> known{
      {Size::of_variable(box, 0), [](Scalar x, Scalar) { return x; }},
      {Size::of_variable(box, 1), [](Scalar, Scalar y) { return y; }},
      {-2, [](Scalar, Scalar) { return -2; }}};
  while (known.size() < 60) {
    const auto left = known[random() % known.size()], right = known[random() % 3];
    const size_t op = random() % 4;
    const std::array results{left.first + right.first, left.first * right.first,
                             smaller(left.first, right.first), quotient(left.first, 2)};
    const auto plainly = [=](Scalar x, Scalar y) {
      const Scalar a = left.second(x, y), b = right.second(x, y);
      return std::array{a + b, a * b, std::min(a, b), std::floor(a / 2)}[op];
    };
    const Size& size = known.emplace_back(results.at(op), plainly).first;
    Values seen;
    Size::map({known[0].first, known[1].first, size}, [&](auto point) {
      CHECK(point[2] == plainly(point[0], point[1]));
      return seen.emplace_back(point[2]);
    });
    CHECK(size.least() == std::ranges::min(seen));
    CHECK(size.most() == std::ranges::max(seen));
    CHECK(size.top() == plainly(6, 8));
  }
}

}  // namespace hone::test
