#include <regex>

#include "runtime/compiler.h"
#include "runtime/libraries.h"
#include "tests/support/builtin.h"
#include "tests/support/random_norms.h"
#include "tests/templates/limits.h"

namespace hone {
namespace {

template <class Visitor>
void for_each_norm(std::initializer_list<int> architectures, int count, const Visitor& visit) {
  for (const int architecture : architectures) {
    const Device device = typical_device(architecture);
    for (const Template* family : all_templates()) {
      if (!test::is_for_norms(*family)) continue;
      test::NormDraws draws(architecture * 100 + family->name().size());
      for (int i = 0; i < count; ++i) {
        const auto drawn = draws.for_family(*family, device);
        if (!drawn) break;
        INFO(to_text(drawn->first)
             << " on sm_" << architecture << " with " << to_text(drawn->second));
        visit(*family, drawn->first, device, drawn->second);
      }
    }
  }
}

void check_compiles(Recipe recipe) {
  recipe.compile_flags.emplace_back("--ptxas-options=-v");
  const Compilation compilation = compile(recipe);
  INFO(compilation.log);
  REQUIRE(compilation.ok);
  CHECK_THAT(compilation.log, !test::contains("(C75") && !test::contains("warning"));
  CHECK(!std::regex_search(compilation.log, std::regex("[0-9]{3} bytes stack frame")));
}

TEST_CASE("every legal norm fits the limits of its device and has a finite estimate", "[norm]") {
  for_each_norm({61, 80, 90, 120}, 40,
                [](const Template& family, const Workload& workload, const Device& device,
                   const Config& config) {
                  test::check_limits(family.recipe(workload, device, config), device);
                  const Estimate estimate = family.estimate(workload, device, config);
                  CHECK((std::isfinite(estimate.latency_us) && estimate.latency_us > 0));
                  CHECK((estimate.useful_share > 0 && estimate.useful_share <= 1));
                });
}

TEST_CASE("the largest norms have a fallback that fits the device", "[norm]") {
  const Device device = typical_device(90);
  for (const char* text :
       {"softmax rows=1 columns=2147483647", "rms_norm rows=2147483647 columns=512",
        "group_norm pixels=2147483647 c=3 groups=1"}) {
    const Workload workload = parse_workload(text);
    const auto [family, config] = fallback(workload, device);
    test::check_limits(family->recipe(workload, device, config), device);
  }
}

TEST_CASE("sampled norms compile, with their rows in registers", "[norm]") {
  if (!find_library(Library::kNvrtc).found()) HONE_SKIP("NVRTC is not installed");
  for_each_norm(
      {75, 90}, 6,
      [](const Template& family, const Workload& workload, const Device& device,
         const Config& config) { check_compiles(family.recipe(workload, device, config)); });
}

TEST_CASE("gated layers compile in every family that takes them", "[gate]") {
  if (!find_library(Library::kNvrtc).found()) HONE_SKIP("NVRTC is not installed");
  const Device device = typical_device(90);
  for (const char* text : {"dense m=3 n=3072 k=576 precision=fp16 epilogue=silu+gate",
                           "dense m=2048 n=3072 k=576 precision=fp16 epilogue=bias+gelu+gate"}) {
    const Workload workload = parse_workload(text);
    for (const Template* family : all_templates()) {
      if (family->why_not_for(workload, device)) continue;
      const std::vector<Config> configs = legal_configs(*family, workload, device);
      for (const Config& config : {configs.front(), configs.back()}) {
        INFO(text << " with " << family->name() << " " << to_text(config));
        check_compiles(family->recipe(workload, device, config));
      }
    }
  }
}

}  // namespace
}  // namespace hone
