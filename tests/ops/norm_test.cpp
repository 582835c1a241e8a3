#include "ops/norm/norm.h"

#include <cmath>

#include "tests/ops/reference_case.h"
#include "tests/support/random_norms.h"

namespace hone::test {

TEST_CASE("a norm's text is canonical, and its key leaves out the defaults") {
  CHECK(
      to_key(parse_workload("GROUP_NORM n=1 pixels=9 c=8 groups=2 epsilon=1e-5 precision=tf32")) ==
      "1:group_norm pixels=9 c=8 groups=2");
  NormDraws draws(3);
  for (int i = 0; i < 300; ++i) {
    const Workload drawn = draws.workload(kMaxElements);
    INFO(to_text(drawn));
    CHECK(parse_workload(to_text(drawn)).as<Norm>()->fields() == drawn.as<Norm>()->fields());
  }
}

TEST_CASE("an impossible norm or gate is refused by the field that is wrong") {
  const auto [text, cause] = GENERATE(table<std::string, std::string>({
      {"layer_norm rows=4", "needs columns"},
      {"layer_norm rows=4 columns=4 epsilon=-1", "the epsilon is -1"},
      {"softmax rows=4 columns=4 epsilon=1", "epsilon"},
      {"rms_norm rows=4 columns=4 precision=int8", "not i8"},
      {"rms_norm rows=4 columns=4 epilogue=residual", "residual=added"},
      {"group_norm pixels=4 c=10 groups=4", "does not divide c=10"},
      {"dense m=1 n=24 k=8 epilogue=gate", "a multiple of 16"},
      {"dense m=1 n=16 k=8 epilogue=gate+relu", "a gate comes last"},
      {"dense m=1 n=16 k=8 epilogue=residual+gate", "a gate comes last"},
      {"dense m=1 n=16 k=8 weights=variable epilogue=gate", "constant weights"},
      {"conv2d h=1 w=1 c=8 k=16 r=1 s=1 epilogue=gate", "only a dense layer"},
  }));
  CHECK_THROWS_WITH(parse_workload(text), contains(cause));
}

TEST_CASE("the norms' reference gives what their definitions do") {
  CHECK(ReferenceCase("layer_norm rows=2 columns=2 epsilon=3 epilogue=scale+bias")
            .with(Norm::kInput, {1, 3, 7, 7})
            .with(Norm::kScale, {2, 4})
            .with(Norm::kBias, {10, 20})
            .result() == Floats{9, 22, 10, 20});
  CHECK(ReferenceCase("rms_norm rows=1 columns=4 epsilon=0 residual=added")
            .with(Norm::kInput, {1, 0, 0, 0})
            .with(Norm::kResidual, {3, 0, 0, 0})
            .result() == Floats{2, 0, 0, 0});
  CHECK(ReferenceCase("group_norm pixels=2 c=2 groups=2 epsilon=0 epilogue=relu")
            .with(Norm::kInput, {1, 50, 3, 10})
            .result() == Floats{0, 1, 1, 0});
  CHECK(ReferenceCase("softmax rows=1 columns=3")
            .with(Norm::kInput, {5000, -INFINITY, 5000})
            .result() == Floats{0.5, 0, 0.5});
}

TEST_CASE("a gate multiplies the first half of the channels by the second") {
  Floats weights(16, 2), bias(16, 1);
  weights[0] = -3;
  weights[9] = 5;
  CHECK(ReferenceCase("dense m=1 n=16 k=1 epilogue=bias+relu+gate")
            .with(Linear::kInput, {1})
            .with(Linear::kWeights, weights)
            .with(Linear::kBias, bias)
            .result() == Floats{0, 18, 9, 9, 9, 9, 9, 9});
}

}  // namespace hone::test
