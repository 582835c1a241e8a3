#include <set>

#include "engine/compiler/assembly/constant_ids.h"
#include "engine/compiler/codegen/generic_kernels.h"
#include "tests/engine/compiler/small_model.h"

namespace hone::test {

TEST_CASE("a chain of operators with one reader each is one step") {
  const auto model =
      small_model("float[4,6] x", "a = Exp(x) t = Transpose(a) b = Neg(t) y = Add(b, b)");
  const auto chain = small_model("float[4,6] x", "a = Exp(x) t = Transpose(a) y = Neg(t)");
  CHECK(make_plan(chain).steps.size() == 1);
  CHECK(make_plan(model).steps.size() == 2);
}

TEST_CASE("what depends on weights alone is prepared once, and is in no pass") {
  const auto model =
      small_model("float[1,8,6,6] x, float[8,8,3,3] weight",
                  "e = Tanh(weight) c = Conv(x, weight) m = ReduceMax(e) y = Div(m, c)");
  const engine::Plan plan = make_plan(model);
  REQUIRE(plan.preparation.size() == 1);
  CHECK(plan.preparation[0].node == "m");
}

TEST_CASE("steps that differ only in their memory share a kernel") {
  const auto model =
      small_model("float[4,6] x", "a = LogSoftmax(x) b = LogSoftmax(a) y = LogSoftmax(b)");
  const engine::Plan plan = make_plan(model);
  CHECK(plan.steps.size() == 3);
  CHECK(engine::generic_kernels({&plan}, typical_device(90)).recipes.at(0).launch.size() == 1);
}

TEST_CASE("the steps of a recurrent layer share their kernels and their weights") {
  const auto model = small_model("float[200,1,8] x, float[1,24,8] w, float[1,24,8] r",
                                 "y = GRU<hidden_size = 8>(x, w, r)");
  const engine::Plan plan = make_plan(model);
  CHECK(engine::generic_kernels({&plan}, typical_device(90)).recipes.at(0).launch.size() < 20);
  const engine::ConstantIds ids({&plan});
  std::set<std::string> distinct;
  for (const engine::Step& step : plan.steps) {
    if (step.role == engine::StepRole::kLayer) distinct.insert(ids.key_of(plan, step.call));
  }
  CHECK(distinct.size() == 3);
}

TEST_CASE("a lookup in a large table needs no 64-bit indices") {
  const auto model = small_model("float[50000,768] table, int64[32,256] x", "y = Gather(table, x)");
  CHECK(make_plan(model).most_elements == 50000 * 768);
}

TEST_CASE("an If that the data decides is refused") {
  const auto model = small_model("float[2] x, bool flag", R"(
      y = If(flag) <then_branch = a () => (float[] left) { left = Neg(x) },
                    else_branch = b () => (float[] right) { right = Abs(x) }>)");
  CHECK_THROWS_WITH(make_plan(model), contains("its condition is not known before the model runs"));
}

TEST_CASE("the nodes after a blocker are judged too") {
  const auto model = small_model("float[3,3] x",
                                 "a = Neg(x) b = Bernoulli(a) c = Exp(b) d = Abs<mystery = 1>(c) "
                                 "e = Bernoulli(d) y = Cos(e)");
  const engine::NodeSupport support = supported_nodes(model);
  CHECK(names_of(support.supported) == Texts{"a", "c", "y"});
  REQUIRE(support.blockers.size() == 3);
  CHECK(support.blockers[1].node->name == "d");
  CHECK_THAT(support.blockers[1].reason, contains("mystery"));
  CHECK_THROWS_WITH(make_plan(model),
                    "Bernoulli \"b\" and 1 more cannot run: the engine has no such operator\n"
                    "  Abs \"d\" cannot run: the engine does not know its attribute \"mystery\"\n"
                    "  to stop before them, pass --output a");
}

TEST_CASE("an operator that the engine lacks is named even where no shape is known") {
  const auto model = small_model("float[3] x", "a = Mystery(x) b = Neg(a) y = Riddle(b)");
  const engine::NodeSupport support = supported_nodes(model);
  CHECK(support.supported.empty());
  REQUIRE(support.blockers.size() == 2);
  CHECK(support.blockers[1].node->op == "Riddle");
}

TEST_CASE("one blocker takes one line") {
  const auto model = small_model("float[3,3] x", "a = Neg(x) y = Bernoulli(a)");
  CHECK_THROWS_WITH(
      make_plan(model),
      "Bernoulli \"y\" cannot run: the engine has no such operator; to stop before it, "
      "pass --output a");
}

}  // namespace hone::test
