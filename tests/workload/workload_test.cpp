#include "workload/workload.h"

#include "common/text.h"
#include "tests/support/builtin.h"
#include "tests/support/catch.h"
#include "workload/signature.h"
#include "workload/wire.h"

namespace hone {
namespace {

using test::contains;

TEST_CASE("printed text is canonical, whatever the order, case and spacing") {
  const std::string text =
      "conv2d n=1 h=13 w=13 c=512 k=1024 r=3 s=3 stride=1,1 pad=1,1,1,1 dilation=1,1 groups=1 "
      "layout=nhwc precision=fp16 epilogue=bias+leaky_relu:0.1";
  CHECK(to_text(parse_workload(text)) == text);
  CHECK(to_text(parse_workload(" Conv2D epilogue=bias + leaky_relu:0.100000001; PAD = 1, 1 r=3 s=3 "
                               "k=1024 c=512\th=13 w=13 precision=FP16 output_pitch=1024\r")) ==
        text);
  CHECK(parse_workload(text).flops() == 1594884096);
}

TEST_CASE("a key leaves defaults out and gives the workload back") {
  CHECK(to_key(parse_workload("dense batch=1 m=2 n=3 k=4 precision=fp32")) ==
        "1:dense m=2 n=3 k=4");
  const std::string text = GENERATE(
      "dense batch=2 m=2 n=3 k=4 input_order=km weights_order=kn broadcast=input weights=variable",
      "conv2d_transpose n=2 h=4 w=5 c=6 k=4 r=3 s=2 stride=2,3 pad=0,1,1,0 dilation=2,1 groups=2 "
      "output_pad=1,0 input_layout=nchw output_layout=nhwc input_pitch=8 output_pitch=9",
      "dense m=1 n=1 k=1 precision=int8 input_type=u8 output_type=u8 zero_points=input+output "
      "epilogue=bias+clip:-inf:1e+20+residual");
  const Workload workload = parse_workload(text);
  CHECK(to_key(workload) == "1:" + text);
  CHECK(builtin_operators().parse_key(to_key(workload)) == workload);
  CHECK_THROWS_WITH(builtin_operators().parse_key("9:" + text), contains("version"));
}

TEST_CASE("a bad workload is refused with its cause") {
  const auto [text, cause] = GENERATE(table<std::string, std::string>({
      {"", "unknown operator"},
      {"dense m=1 n=1", "needs k"},
      {"dense m=1 n=1 k=1 colour=red", "no field \"colour\""},
      {"dense m=1 m=2 n=1 k=1", "twice"},
      {"dense m=0 n=1 k=1", "m is 0"},
      {"dense m=1 n=1 k=1 precision=fp8", "unknown precision"},
      {"dense m=1 n=1 k=1 epilogue=leaky_relu:nan", "finite slope"},
      {"dense m=1 n=1 k=1 epilogue=bias+bias", "only once"},
      {"dense m=1 n=1 k=1 zero_points=input", "int8"},
      {"dense m=2000000000 n=2000000000 k=1", "overflows"},
      {"conv2d h=2 w=2 c=1 k=1 r=3 s=3", "no output"},
      {"conv2d h=2 w=2 c=3 k=4 r=1 s=1 groups=2", "must divide"},
      {"conv2d h=2 w=2 c=3 k=4 r=1 s=1 pad=1,2,3", "3 values"},
  }));
  CHECK_THROWS_WITH(parse_workload(text), contains(cause));
}

TEST_CASE("a buffer with a pitch ends at its last element") {
  const std::string conv = "conv2d n=2 h=3 w=3 c=4 k=5 r=1 s=1 output_pitch=8 precision=fp16";
  CHECK(parse_workload(conv).signature().bytes(Linear::kOutput) == (17 * 8 + 5) * 2);
  CHECK(parse_workload(conv + " layout=nchw").signature().bytes(Linear::kOutput) ==
        (8 + 5) * 9 * 2);
  CHECK(parse_workload(conv).signature().bytes(Linear::kBias) == 0);
}

TEST_CASE("a slice of a card has another name than the card") {
  Device device = typical_device(90);
  device.model = "NVIDIA H100 80GB HBM3";
  CHECK(device_name(device) == "h100-80gb-hbm3-sm90-132sm-79g");
  device.multiprocessors = 16;
  CHECK(device_name(device) == "h100-80gb-hbm3-sm90-16sm-79g");
}

TEST_CASE("an artifact gives its recipe back, and a newer one is refused") {
  const TensorMap map{Buffer::kPacked, 16, 6, {8, 9}, {16}, {1, 1}, {8, 4}, 32, true, {-1}, {0}};
  const Kernel kernel{"entry", {2, 3, 4}, {32, 1, 1}, {2, 1, 1}, 99, {Linear::kOutput, map, 7},
                      true};
  Recipe recipe{.kind = RecipeKind::kCudnn,
                .source = "text",
                .compile_flags = {"-x"},
                .binary = std::string("\0\xff", 2),
                .pack = {kernel},
                .vendor = {"dense", 9, "plan", true},
                .launch = {kernel, kernel},
                .zeroed_workspace = true};
  CHECK(parse_artifact(to_artifact(recipe)) == recipe);
  recipe.version = kRecipeVersion + 1;
  CHECK_THROWS_WITH(parse_artifact(to_artifact(recipe)), contains("version"));
}

TEST_CASE("the least traffic leaves out the pixels that a stride passes over") {
  CHECK(parse_workload("conv2d h=8 w=8 c=2 k=3 r=1 s=1 stride=2").op().least_traffic_bytes() ==
        4 * (16 * 2 + 2 * 3 + 16 * 3));
  CHECK(
      parse_workload("conv2d h=8 w=8 c=2 k=3 r=3 s=3 stride=2 pad=1").op().least_traffic_bytes() ==
      4 * (64 * 2 + 9 * 2 * 3 + 16 * 3));
}

TEST_CASE("the fp32 peak allows for three tf32 products, where they are faster") {
  const Device hopper = typical_device(90), turing = typical_device(75);
  CHECK(peak_tflops(hopper, Precision::kFp32) == peak_tflops(hopper, Precision::kTf32) / 3);
  CHECK(peak_tflops(turing, Precision::kFp32) == native_tflops(turing, Precision::kFp32));
}

TEST_CASE("cleaned text is valid UTF-8 and is never cut inside a character") {
  CHECK(clean_text("a\xff\x1b[0m\xc3\xa9", 20) == "a??[0m\xc3\xa9");
  CHECK(clean_text("ab\xc3\xa9xyz", 6) == "ab...");
  CHECK(clean_text("\xed\xa0\x80", 9) == "???");
}

}  // namespace
}  // namespace hone
