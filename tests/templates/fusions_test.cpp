#include <regex>
#include <set>

#include "runtime/compiler.h"
#include "runtime/libraries.h"
#include "tests/support/random_fusions.h"
#include "tests/templates/limits.h"

namespace hone {
namespace {

/// Gives the names of the families that took any.
template <class Visitor>
std::set<std::string_view> for_each_fusion(int architecture, int count, const Visitor& visit) {
  const Device device = typical_device(architecture);
  std::set<std::string_view> families;
  for (const Template* family : all_templates()) {
    test::FusionDraws draws(architecture + family->name().size());
    for (int i = 0; i < count; ++i) {
      const auto drawn = draws.for_family(*family, device);
      if (!drawn) break;
      const auto& [workload, config] = *drawn;
      INFO(family->name() << ": " << to_text(workload) << " with " << to_text(config));
      families.insert(family->name());
      visit(family->recipe(workload, device, config), family->estimate(workload, device, config),
            device);
    }
  }
  return families;
}

TEST_CASE("a fusion's legal configs fit their device") {
  const auto fits = [](const Recipe& recipe, const Estimate& estimate, const Device& device) {
    test::check_limits(recipe, device);
    CHECK_FALSE(recipe.residual_may_be_output);  // Tiles of a pooling overlap.
    CHECK((std::isfinite(estimate.latency_us) && estimate.latency_us > 0));
  };
  CHECK(for_each_fusion(90, 30, fits).contains("hopper"));
  for (const int architecture : {80, 90}) {
    const std::set<std::string_view> families = for_each_fusion(architecture, 10, fits);
    for (const char* name : {"patch", "separable", "squeeze"}) CHECK(families.contains(name));
  }
}

TEST_CASE("fusions compile, with no array in local memory") {
  if (!find_library(Library::kNvrtc).found()) HONE_SKIP("NVRTC is not installed");
  const auto compiles = [](Recipe recipe, const Estimate&, const Device&) {
    recipe.compile_flags.emplace_back("--ptxas-options=-v");
    const Compilation compilation = compile(recipe);
    INFO(compilation.log);
    CHECK(compilation.ok);
    CHECK_THAT(compilation.log, !test::contains("(C75") && !test::contains("warning"));
    CHECK(!std::regex_search(compilation.log, std::regex("[0-9]{3} bytes stack frame")));
  };
  for_each_fusion(80, 1, compiles);
  for_each_fusion(90, 3, compiles);
  const Device device = typical_device(90);
  for (const char* fields :
       {"n=1..8 stride=2 precision=fp16 first_epilogue=bias", "precision=tf32"}) {
    const Workload pair =
        parse_workload(fmt::format("shortcut_conv2d h=9 w=9 first_c=72 c=16 k=24 {}", fields));
    const Candidate first = fallback(pair, device);
    compiles(first.family->recipe(pair, device, first.config), {}, device);
  }
}

}  // namespace
}  // namespace hone
