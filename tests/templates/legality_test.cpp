#include <regex>

#include "runtime/compiler.h"
#include "runtime/libraries.h"
#include "tests/support/builtin.h"
#include "tests/support/older_compiler.h"
#include "tests/support/random_attention.h"
#include "tests/support/random_fusions.h"
#include "tests/support/random_norms.h"
#include "tests/support/random_workloads.h"
#include "tests/templates/limits.h"

namespace hone {
namespace {

/// Calls `visit` with `count` draws for each GPU family on each architecture that it serves.
template <class Visitor>
void for_each_draw(int count, const Visitor& visit) {
  for (const int architecture : test::kArchitectures) {
    const Device device = typical_device(architecture);
    for (const Template* family : all_templates()) {
      if (test::is_for_attention(*family) || test::is_for_norms(*family) ||
          test::is_for_pairs(*family))
        continue;
      const bool hopper = family->name() == "hopper";
      if (family->name() == "cpu" || (hopper && architecture != 90)) continue;
      test::WorkloadDraws draws(architecture * 100 + family->name().size());
      for (int i = 0; i < count * (hopper ? 16 : 1); ++i) {
        const auto [workload, config] = draws.for_family(*family, device);
        INFO(family->name() << " on sm_" << architecture << ": " << to_text(workload) << " with "
                            << to_text(config));
        visit(*family, workload, device, config);
      }
    }
  }
}

TEST_CASE("every legal config fits the limits of its device and has a finite estimate") {
  for_each_draw(40, [](const Template& family, const Workload& workload, const Device& device,
                       const Config& config) {
    CHECK(why_illegal(family, workload, device, config) == std::nullopt);
    test::check_limits(family.recipe(workload, device, config), device);
    const Estimate estimate = family.estimate(workload, device, config);
    CHECK((std::isfinite(estimate.latency_us) && estimate.latency_us > 0));
    CHECK((estimate.useful_share > 0 && estimate.useful_share <= 1.0001));
  });
}

TEST_CASE("sampled legal configs compile, with their sums in registers and wgmma not serialised") {
  if (!find_library(Library::kNvrtc).found()) HONE_SKIP("NVRTC is not installed");
  for_each_draw(1, [](const Template& family, const Workload& workload, const Device& device,
                      const Config& config) {
    Recipe recipe = family.recipe(workload, device, config);
    recipe.compile_flags.emplace_back("--ptxas-options=-v");
    const Compilation compilation = compile(recipe);
    INFO(compilation.log);
    REQUIRE(compilation.ok);
    CHECK_THAT(compilation.log, !test::contains("(C75"));
    CHECK_THAT(compilation.log, !test::contains("warning"));
    // A few spilled words are the search's to weigh; an array in local memory takes hundreds.
    CHECK_THAT(compilation.log, test::contains("bytes stack frame"));
    CHECK(!std::regex_search(compilation.log, std::regex("[0-9]{3} bytes stack frame")));
  });
}

TEST_CASE("Hopper kernels ask a CUDA 12.0 compiler for nothing that it lacks") {
  if (!find_library(Library::kNvrtc).found()) HONE_SKIP("NVRTC is not installed");
  for (const auto& [name, config, recipe] :
       test::hopper_kernels_for_cuda_12_0(typical_device(90), 1)) {
    const Compilation compilation = compile(recipe);
    INFO(recipe.workload << "\n" << compilation.log);
    CHECK(compilation.ok);
  }
}

TEST_CASE("the cards before sm_75 have a fallback, which NVRTC 12 compiles") {
  for (const int architecture : {61, 70}) {
    for (const std::string precision : {"fp32", "fp16", "int8"}) {
      const Device device = typical_device(architecture);
      const Workload workload = parse_workload(
          "conv2d h=8 w=8 c=32 k=32 r=3 s=3 epilogue=relu+gelu precision=" + precision);
      const auto [family, config] = fallback(workload, device);
      const Recipe recipe = family->recipe(workload, device, config);
      test::check_limits(recipe, device);
      if (find_nvrtc_12().found()) CHECK(compile(recipe).log.empty());
    }
  }
}

TEST_CASE("a config from outside is refused by the knob that is wrong") {
  const Device device = typical_device(90);
  const Workload workload = parse_workload("dense m=128 n=128 k=128 precision=fp16");
  const Template& family = *find_template("hopper");
  const Config legal = legal_configs(family, workload, device).front();
  const auto objection_to = [&](const std::string& name, int64_t value) {
    Config config = legal;
    config[name] = value;
    return why_illegal(family, workload, device, config).value_or("");
  };
  CHECK_THAT(objection_to("tile_n", 7), test::contains("tile_n must be one of 16, 32"));
  CHECK_THAT(objection_to("unroll", 1), test::contains("hopper has no knob unroll"));
  CHECK(why_illegal(family, workload, typical_device(86), legal) == "it needs sm_90");
}

}  // namespace
}  // namespace hone
