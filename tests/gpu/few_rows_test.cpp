#include "tests/support/catch.h"
#include "tests/support/random_ranges.h"
#include "tests/worker/any_device/lab.h"

namespace hone::test {

TEST_CASE("products of up to 16 rows are right in each precision, at each number of rows",
          "[few_rows]") {
  HONE_NEEDS_DEVICE();
  Lab lab;
  RightKernels kernels(lab);
  const Template& family = *find_template("skinny");
  AttentionDraws draws(1);
  for (const char* precision : {"fp32", "tf32", "fp16", "bf16", "int8"}) {
    for (const char* shape : {"m=1..16 n=203 k=1552 epilogue=bias+residual+gelu",
                              "m=9 n=960 k=576 input_pitch=640 output_pitch=961",
                              "m=2..7 n=96 k=4096 batch=1..3 weights=variable",
                              "m=1..13 n=3056 k=576 epilogue=bias+silu+gate"}) {
      if (precision == std::string("int8") && std::string(shape).ends_with("gate")) continue;
      const Workload workload =
          parse_workload(fmt::format("dense {} precision={}", shape, precision));
      if (family.why_not_for(workload, lab.device())) continue;
      for (int i = 0; i < 3; ++i) {
        const Config config = draws.config_for(family, workload, lab.device()).value();
        add_kernel(kernels, lab, lab.device(), workload, {&family, config});
      }
    }
  }
  kernels.check_all();
}

TEST_CASE("sums that are rounded singly, with no epilogue, wait for their last product",
          "[few_rows]") {
  HONE_NEEDS_DEVICE();
  Lab lab;
  if (lab.device().compute_capability != 90) HONE_SKIP("this GPU is no Hopper");
  RightKernels kernels(lab);
  const Workload workload = parse_workload("dense m=16 n=49152 k=576 precision=fp16");
  for (const char* tile : {"bundle=3 tile_n=64 warpgroups=1", "bundle=1 tile_n=128 warpgroups=2"}) {
    const Config config = parse_config(fmt::format(
        "halo=0 multicast=1 occupancy=1 split=1 store=0 swap=1 teams=2 tile_m=16 {}", tile));
    const Template& family = *find_template("hopper");
    if (why_illegal(family, workload, lab.device(), config))
      HONE_SKIP("the config does not suit this card");
    add_kernel(kernels, lab, lab.device(), workload, {&family, config});
  }
  kernels.check_all();
}

}  // namespace hone::test
