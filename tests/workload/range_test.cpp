#include "workload/range.h"

#include "common/error.h"
#include "tests/support/builtin.h"
#include "tests/support/catch.h"
#include "workload/size_formula.h"
#include "workload/wire.h"

namespace hone {
namespace {

std::string why_refused(std::string_view text) {
  try {
    parse_workload(text);
  } catch (const Error& error) {
    return error.what();
  }
  return "it was taken";
}

bool text_covers(std::string_view range, std::string_view other) {
  return covers(parse_workload(range), parse_workload(other));
}

TEST_CASE("a range is printed and stored as it is read, and is its top in all else") {
  const Workload range = parse_workload("dense k=8 n=4 M=65..128");
  CHECK(to_text(range) == "dense batch=1 m=65..128 n=4 k=8 precision=fp32");
  CHECK(to_key(range) == "2:dense m=65..128 n=4 k=8");
  CHECK(builtin_operators().parse_key(to_key(range)) == range);
  CHECK(range.top() == parse_workload("dense m=128 n=4 k=8"));
  CHECK(range != range.top());
  CHECK(range.signature() == range.top().signature());
  CHECK(parse_workload("dense m=7..7 n=4 k=8") == parse_workload("dense m=7 n=4 k=8"));
  CHECK(in_precision(range, Precision::kFp16) ==
        parse_workload("dense m=65..128 n=4 k=8 precision=fp16"));
}

TEST_CASE("an impossible range is refused with its cause") {
  for (const auto& [text, cause] : {
           std::pair{"dense m=9..3 n=4 k=8", "m=9..3 must go up"},
           {"dense m=0..3 n=4 k=8", "from 1 or more"},
           {"dense m=1.. n=4 k=8", "not a range of two whole numbers"},
           {"dense m=1..2..3 n=4 k=8", "not a range of two whole numbers"},
           {"dense m=3 n=1..4 k=8", "n cannot be a range; in this dense, only batch, m can"},
           {"dense batch=1..2 m=3 n=4 k=8", "the shape of the weights"},
           {"conv2d h=2..9 w=9 c=1 k=1 r=3 s=3", "leaves no output"},
       }) {
    INFO(text);
    CHECK(why_refused(text).find(cause) != std::string::npos);
  }
}

TEST_CASE("a range covers its own sizes and ranges, and nothing else") {
  const std::string range = "dense m=65..128 n=4 k=8";
  for (const char* inside : {"65", "100", "128", "70..80", "65..128"}) {
    CHECK(text_covers(range, fmt::format("dense m={} n=4 k=8", inside)));
  }
  for (const char* outside : {"m=64 n=4", "m=129 n=4", "m=60..70 n=4", "m=100 n=5",
                              "m=100 n=4 batch=2", "m=100 n=4 epilogue=relu"}) {
    CHECK_FALSE(text_covers(range, fmt::format("dense k=8 {}", outside)));
  }
  CHECK(text_covers("dense batch=1..4 m=2 n=4 k=8 broadcast=weights", "dense m=2 n=4 k=8"));
}

TEST_CASE("attention's strides follow its sizes only where they leave no gap") {
  const std::string slices = "attention batch=1..4 heads=2 q=1..16 k=1..16 d=8 q_strides=768,8,48";
  CHECK(text_covers(slices, "attention batch=3 heads=2 q=5 k=9 d=8 q_strides=240,8,48"));
  CHECK(text_covers(slices, "attention heads=2 q=1 k=1 d=8"));
  CHECK_FALSE(text_covers(slices, "attention batch=3 heads=2 q=5 k=9 d=8 q_strides=768,8,48"));
  CHECK(text_covers("attention heads=2 q=1 k=1..16 d=8 k_strides=0,256,8",
                    "attention heads=2 q=1 k=5 d=8 k_strides=0,256,8"));
  CHECK(text_covers("attention batch=1..4 q=1..16 k=1..16 d=8 mask=padding",
                    "attention batch=2 q=3 k=7 d=8 mask=padding"));
}

TEST_CASE("two workloads span a range only if they differ in free sizes alone") {
  const auto span = [](std::string_view a, std::string_view b) {
    const auto range = spanning(parse_workload(a), parse_workload(b));
    return range ? to_key(*range) : "none";
  };
  CHECK(span("dense m=9 n=4 k=8", "dense m=2 n=4 k=8") == "2:dense m=2..9 n=4 k=8");
  CHECK(span("dense m=2..9 n=4 k=8", "dense m=20 n=4 k=8") == "2:dense m=2..20 n=4 k=8");
  CHECK(span("dense m=9 n=4 k=8", "dense m=2 n=5 k=8") == "none");
  CHECK(span("dense m=2 n=4 k=8", "dense batch=2 m=2 n=4 k=8") == "none");
  CHECK(span("attention q=1 k=1 d=8", "attention batch=2 q=4 k=4 d=8") ==
        "2:attention batch=1..2 q=1..4 k=1..4 d=8");
}

TEST_CASE("a range is checked at its bottom, and at distinct sizes between") {
  const Workload range = parse_workload("conv2d n=1..32 h=8..64 w=8 c=1 k=1 r=1 s=1");
  const std::vector<Workload> sizes = sizes_to_check(range);
  REQUIRE(sizes.size() >= 5);
  CHECK(sizes_text(sizes[0]) == "n=1 h=8 w=8");
  CHECK(sizes == sizes_to_check(range));
  for (const Workload& size : sizes) {
    CHECK(covers(range, size));
    CHECK(std::ranges::count(sizes, size) == 1);
  }
}

TEST_CASE("a recipe's rules give its launch at a size, after a trip over the wire") {
  const Workload range = parse_workload("dense m=1..128 n=4 k=8");
  const SizeFormula m = SizeFormula::size(range, "m", 128);
  using enum SizeRule::Target;
  Recipe recipe{.launch = {{.arguments = {int64_t{128}, TensorMap{.extents = {8, 128}}},
                            .rules = {{kGrid, 0, 0, least_of(ceil_div(m, 16) * 3, 20).text()},
                                      {kArgument, 0, 0, m.text()},
                                      {kExtent, 1, 1, m.text()}}}}};
  const Workload exact = parse_workload("dense m=33 n=4 k=8");
  const Recipe sized = recipe_at(parse_artifact(to_artifact(recipe)), exact);
  CHECK(sized.workload == to_text(exact));
  CHECK(sized.launch[0] ==
        Kernel{.grid = {9, 1, 1}, .arguments = {int64_t{33}, TensorMap{.extents = {8, 33}}}});

  for (const char* damaged : {"", "m +", "m 0 /", "rows", "1 2", "9223372036854775807 m *"}) {
    recipe.launch[0].rules[0].formula = damaged;
    CHECK_THROWS_AS(recipe_at(recipe, exact), Error);
  }
  recipe.launch[0].rules[0] = {kExtent, 1, 2, "m"};
  CHECK_THROWS_AS(recipe_at(recipe, exact), Error);
}

}  // namespace
}  // namespace hone
