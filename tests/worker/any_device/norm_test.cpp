#include <fmt/format.h>

#include <cstring>

#include "tests/support/builtin.h"
#include "tests/support/catch.h"
#include "tests/support/random_norms.h"
#include "tests/worker/any_device/lab.h"

namespace hone::test {

TEST_CASE("whatever a norm's family calls legal launches and is right", "[norm]") {
  HONE_NEEDS_DEVICE();
  Lab lab;
  RightKernels kernels(lab);
  for (const Template* family : all_templates()) {
    if (!is_for_norms(*family)) continue;
    NormDraws draws(family->name().size());
    for (int i = 0; i < (lab.device().kind == DeviceKind::kCpu ? 16 : 100); ++i) {
      const auto drawn = draws.for_family(*family, lab.device());
      if (!drawn) break;
      add_kernel(kernels, lab, lab.device(), drawn->first, {family, drawn->second});
    }
  }
  kernels.check_all();
}

TEST_CASE("one norm's kernel serves a range of rows or of samples", "[norm]") {
  HONE_NEEDS_DEVICE();
  Lab lab;
  RightKernels kernels(lab);
  for (const char* text : {"layer_norm rows=1..300 columns=96 epilogue=scale+bias",
                           "group_norm n=1..5 pixels=700 c=24 groups=3 residual=kept"}) {
    const Workload workload = parse_workload(text);
    add_kernel(kernels, lab, lab.device(), workload, fallback(workload, lab.device()));
  }
  kernels.check_all();
}

TEST_CASE("a norm that leaves out its epsilon, or a row's last value, is found wrong", "[norm]") {
  HONE_NEEDS_DEVICE();
  Lab lab;
  const Workload workload = parse_workload("rms_norm rows=64 columns=4099 precision=fp16");
  const auto [family, config] = fallback(workload, lab.device());
  const bool on_cpu = lab.device().kind == DeviceKind::kCpu;
  for (const auto& [right, wrong] :
       {std::pair(" + EPSILON)", ")"),
        on_cpu ? std::pair("i < GROUP_CHANNELS; ++i) total", "i < GROUP_CHANNELS - 1; ++i) total")
               : std::pair("[&](int, const Terms<>& terms) {",
                           "[&](int turn, const Terms<>& terms) { if (vector_of(turn) == VECTORS - "
                           "1) return;")}) {
    Recipe recipe = family->recipe(workload, lab.device(), config);
    REQUIRE_THAT(recipe.source, contains(right));
    recipe.source.replace(recipe.source.find(right), std::strlen(right), wrong);
    CHECK(lab.final_of({recipe}).get().only_result().outcome == Outcome::kWrongResult);
  }
}

TEST_CASE("gated layers are right in many configs of every family", "[gate]") {
  HONE_NEEDS_DEVICE();
  Lab lab;
  RightKernels kernels(lab);
  const bool on_cpu = lab.device().kind == DeviceKind::kCpu;
  std::mt19937_64 engine(7);  // NOLINT(cert-msc*): seeded, so that a failure comes again.
  for (const char* fields :
       {"m=1 n=3072 k=576 epilogue=silu+gate", "m=13 n=80 k=33 epilogue=bias+gate",
        "m=100 n=528 k=256 epilogue=bias+gelu+gate",
        "m=2000 n=3104 k=320 epilogue=bias+silu+gate"}) {
    for (const char* precision : {"fp32", "fp16", "bf16 output_type=f32"}) {
      const Workload workload =
          parse_workload(fmt::format("dense {} precision={}", fields, precision));
      if (on_cpu && workload.flops() > 100'000'000) continue;
      for (const Template* family : all_templates()) {
        if (family->why_not_for(workload, lab.device())) continue;
        const std::vector<Config> configs = legal_configs(*family, workload, lab.device());
        for (int i = 0; i < (family->name() == "hopper" ? 10 : 2) && !configs.empty(); ++i) {
          add_kernel(kernels, lab, lab.device(), workload,
                     {family, configs[engine() % configs.size()]});
        }
      }
    }
  }
  kernels.check_all();
}

}  // namespace hone::test
