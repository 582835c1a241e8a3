#include "ops/fused/two_layers.h"
#include "ops/shortcut/shortcut_conv.h"
#include "tests/ops/reference_case.h"
#include "tests/support/random_fusions.h"

namespace hone::test {

TEST_CASE("a fused convolution pools or repeats its finished results") {
  const auto result = [](const std::string& after) {
    return ReferenceCase("conv2d_fused h=2 w=2 c=1 k=1 r=1 s=1 epilogue=bias " + after)
        .with(Linear::kInput, {1, 2, 3, 5})
        .with(Linear::kWeights, {-2})
        .with(Linear::kBias, {1})
        .result();
  };
  CHECK(result("pool=max pool_window=2") == Floats{-1});
  CHECK(result("pool=average pool_window=2") == Floats{-4.5});
  const std::string padded = "pool=max pool_window=2 pool_stride=1 pool_pad=0,0,1,1";
  CHECK(result(padded) == Floats{-1, -3, -5, -9});
  CHECK(result(padded + " pool_padding=zeros") == Floats{-1, 0, 0, 0});
  CHECK(result("upsample=1,2") == Floats{-1, -1, -3, -3, -5, -5, -9, -9});
}

TEST_CASE("a separable convolution finishes its depthwise results before it mixes them") {
  ReferenceCase pair(
      "separable_conv2d h=1 w=2 c=2 k=1 r=1 s=2 first_epilogue=bias+relu epilogue=bias");
  pair.with(Linear::kInput, {1, 2, 3, 4}).with(TwoLayers::kFirstWeights, {1, 10, -1, -1});
  pair.with(TwoLayers::kFirstBias, {2, 1})
      .with(Linear::kWeights, {2, 100})
      .with(Linear::kBias, {0.5});
  CHECK(pair.result() == Floats{66.5});
}

TEST_CASE("a shortcut's strided results are added ahead of the epilogue") {
  ReferenceCase pair(
      "shortcut_conv2d h=1 w=3 first_c=1 stride=2 c=2 k=2 first_epilogue=bias epilogue=bias+relu");
  pair.with(ShortcutConv::kFirstInput, {1, 50, 3}).with(TwoLayers::kFirstWeights, {100, -100});
  pair.with(Linear::kInput, {1, 2, 3, 4}).with(Linear::kWeights, {1, 10, 100, 0});
  pair.with(TwoLayers::kFirstBias, {0.25, 2}).with(Linear::kBias, {0.5, -3});
  CHECK(pair.result() == Floats{121.75, 0, 343.75, 0});
  CHECK(pair.with(Linear::kBias, {0, -1}).result() == Floats{121.25, 1, 343.25, 1});
}

TEST_CASE("squeeze and excite scales each channel by a gate that the means give") {
  ReferenceCase gated("squeeze_excite pixels=2 c=2 reduced=1 first_epilogue=relu");
  gated.with(Linear::kInput, {1, 2, 3, 6}).with(TwoLayers::kFirstWeights, {1, 0.25});
  CHECK(gated.with(Linear::kWeights, {1, -2}).result() == Floats{3, -12, 9, -36});
}

TEST_CASE("a fusion's text reads back as the same workload") {
  FusionDraws draws(1);
  for (int i = 0; i < 300; ++i) {
    const Workload workload = draws.workload();
    CHECK(parse_workload(to_text(workload)) == workload);
  }
}

TEST_CASE("an impossible fusion is refused with its cause") {
  const std::string conv = "conv2d_fused h=4 w=4 c=8 k=8 r=1 s=1 ";
  CHECK_THROWS_WITH(parse_workload("shortcut_conv2d h=4 w=4 first_c=0 c=8 k=8"),
                    contains("first_c is 0"));
  const std::string pair = "shortcut_conv2d h=4 w=4 first_c=8 c=8 k=8 ";
  CHECK_THROWS_WITH(parse_workload(pair + "first_epilogue=relu"), contains("a bias or none"));
  CHECK_THROWS_WITH(parse_workload(pair + "epilogue=relu+bias"), contains("then activations"));
  CHECK_THROWS_WITH(parse_workload(conv), contains("nothing fused"));
  CHECK_THROWS_WITH(parse_workload(conv + "pool=max pool_window=5"), contains("larger than"));
  CHECK_THROWS_WITH(parse_workload(conv + "pool=max pool_window=2 upsample=2"),
                    contains("do not go together"));
  CHECK_THROWS_WITH(parse_workload(conv + "pool=max pool_window=3 unpooled_pitch=8"),
                    contains("cover every pixel"));
  CHECK_THROWS_WITH(parse_workload("squeeze_excite pixels=1 c=4096 reduced=1"),
                    contains("from 1 to 2048"));
}

}  // namespace hone::test
