#include <random>

#include "engine/compiler/passes/arena.h"
#include "engine/compiler/passes/fold_constants.h"
#include "engine/compiler/passes/merge_conversions.h"
#include "ops/linear/linear.h"
#include "tests/engine/compiler/small_model.h"

namespace hone::test {
namespace {

using engine::StepRole;

/// It writes the first storage, and reads the others.
engine::Step step_on(const std::vector<engine::StorageId>& storages,
                     StepRole role = StepRole::kConversion) {
  return {.role = role, .node = std::to_string(storages.front()), .storages = storages};
}

Texts merged_nodes(std::vector<engine::Step> steps) {
  Texts nodes;
  for (const engine::Step& step : merge_conversions(std::move(steps))) nodes.push_back(step.node);
  return nodes;
}

}  // namespace

TEST_CASE("conversions whose operands are ready share a launch") {
  CHECK(merged_nodes({step_on({1, 0}), step_on({2, 1}, StepRole::kLayer), step_on({3, 0})}) ==
        Texts{"1, 3", "2"});
}

TEST_CASE("a conversion never moves ahead of the step that writes its operand") {
  CHECK(merged_nodes({step_on({1, 0}), step_on({2, 1})}) == Texts{"1", "2"});
  CHECK(merged_nodes({step_on({1, 0}), step_on({2, 0}, StepRole::kLayer), step_on({3, 2})}) ==
        Texts{"1", "2", "3"});
}

TEST_CASE("a merged launch has no more storages than a kernel has slots") {
  std::vector<engine::Step> steps;
  for (int i = 1; i <= 6; ++i) steps.push_back(step_on({i, 0}));
  CHECK(merged_nodes(steps) == Texts{"1, 2, 3, 4, 5", "6"});
}

TEST_CASE("a chain of any length needs the memory of two tensors") {
  engine::Plan plan;
  plan.storages.assign(10, {.elements = 64});
  for (int i = 1; i < 10; ++i) plan.steps.push_back(step_on({i, i - 1}));
  CHECK(plan_arena(plan).bytes == 512);
}

TEST_CASE("storages that are alive together never share a byte of the arena") {
  std::mt19937 random(GENERATE(range(0, 20)));
  constexpr int kCount = 30;
  engine::Plan plan;
  std::vector<int> last_use(kCount);
  for (int id = 0; id < kCount; ++id) {
    plan.storages.push_back({.elements = static_cast<int64_t>(1 + random() % 500)});
    const int operand = static_cast<int>(random() % (id + 1));
    plan.steps.push_back(step_on({id, operand}));
    last_use[id] = last_use[operand] = id;
  }
  const engine::Arena arena = plan_arena(plan);
  const auto end_of = [&](int id) { return arena.offsets.at(id) + plan.storages[id].bytes(); };
  for (int first = 0; first < kCount; ++first) {
    CHECK((arena.offsets.at(first) % 256 == 0 && end_of(first) <= arena.bytes));
    for (int second = first + 1; second <= last_use[first]; ++second) {
      CHECK(
          (end_of(first) <= arena.offsets.at(second) || end_of(second) <= arena.offsets.at(first)));
    }
  }
}

TEST_CASE("a layer writes over its residual only if nothing else needs that") {
  const auto [middle, last, is_in_place] = GENERATE(table<std::string, std::string, bool>(
      {{"b", "Identity(d)", true}, {"a", "Identity(d)", false}, {"b", "Mul(d, a)", false}}));
  const auto model = small_model("float[4,8] x, float[8,8] w",
                                 "a = MatMul(x, w) b = MatMul(a, w) c = MatMul(" + middle +
                                     ", w) d = Add(c, a) e = " + last + " y = MatMul(e, w)");
  const engine::Plan plan = make_plan(model);
  const auto step = std::ranges::find_if(plan.steps, [](const engine::Step& each) {
    return each.call.arguments.contains(Linear::kResidual);
  });
  REQUIRE(step != plan.steps.end());
  for (const bool may : {false, true}) {
    const engine::Arena arena = plan_arena(plan, [&](const Workload&) { return may; });
    const auto offset_of = [&](Buffer buffer) {
      return arena.offsets.at(step->call.arguments.at(buffer).storage);
    };
    CHECK((offset_of(Linear::kResidual) == offset_of(Linear::kOutput)) == (may && is_in_place));
  }
}

TEST_CASE("a factor after a product is folded into its weights and its bias") {
  const auto model = small_model("float[1,2] x", R"(
      w = Constant<value = float[2,2] {1, 2, 3, 4}>()
      b = Constant<value = float[2] {5, 6}>()
      f = Constant<value = float[2] {10, 100}>()
      p = MatMul(x, w) s = Add(p, b) y = Mul(s, f))");
  const engine::Plan plan = make_plan(model);
  REQUIRE(plan.steps.size() == 1);
  const auto read = [&](const engine::View& view) {
    return copy_of(plan.storages[view.storage].table, view);
  };
  const auto constants = fold_constants(plan.steps[0].call, read);
  const auto floats = [](const Values& values) {
    return engine::Array::of(DataType::kFloat, {std::ssize(values)}, values).bytes;
  };
  CHECK(constants.at(Linear::kWeights).bytes == floats({10, 30, 200, 400}));
  CHECK(constants.at(Linear::kBias).bytes == floats({50, 600}));
}

}  // namespace hone::test
