#include <regex>

#include "runtime/compiler.h"
#include "runtime/libraries.h"
#include "tests/support/random_ranges.h"
#include "tests/templates/limits.h"

namespace hone {
namespace {

/// Calls `visit` with `count` ranges for each family that serves any on the architecture.
template <class Visitor>
void for_each_range(int architecture, int count, const Visitor& visit) {
  const Device device = typical_device(architecture);
  for (const Template* family : all_templates()) {
    test::RangeDraws draws(architecture + family->name().size());
    for (int i = 0; i < count * (family->name().ends_with("hopper") ? 3 : 1); ++i) {
      const auto drawn = draws.for_family(*family, device);
      if (!drawn) break;
      const auto& [range, config] = *drawn;
      INFO(family->name() << " on sm_" << architecture << ": " << to_text(range) << " with "
                          << to_text(config));
      visit(range, device, family->recipe(range, device, config));
    }
  }
}

TEST_CASE("a ranged recipe is its own at the top, and fits the device at every size", "[ranges]") {
  for_each_range(90, 20, [](const Workload& range, const Device& device, Recipe recipe) {
    CHECK(recipe.workload == to_text(range));
    for (const Workload& size : sizes_to_check(range))
      test::check_limits(recipe_at(recipe, size), device);
    const Recipe at_top = recipe_at(recipe, range.top());
    for (Kernel& kernel : recipe.launch) kernel.rules.clear();
    CHECK(at_top.launch == recipe.launch);
    for (const Kernel& kernel : recipe.pack) CHECK(kernel.rules.empty());
  });
}

TEST_CASE("neighbouring ranges of a layer share the binary of a config", "[ranges]") {
  const Device device = typical_device(90);
  const auto* layer = GENERATE("dense n=1024 k=512 m={}000..{}000",
                               "conv2d h=40 w=40 c=64 k=128 r=3 s=3 pad=1 n={}..{}");
  const auto range = [&](int least, int most) {
    return parse_workload(fmt::format(fmt::runtime(layer), least, most) + " precision=fp16");
  };
  const Workload lesser = range(17, 24), greater = range(25, 32);
  const Candidate shared = fallback(greater, device);
  CHECK(shared.family->recipe(lesser, device, shared.config).source ==
        shared.family->recipe(greater, device, shared.config).source);
}

TEST_CASE("ranged kernels compile, with their sums in registers and wgmma not serialised",
          "[ranges]") {
  if (!find_library(Library::kNvrtc).found()) HONE_SKIP("NVRTC is not installed");
  for (const auto& [architecture, count] : {std::pair{90, 3}, {120, 1}}) {
    for_each_range(architecture, count, [](const Workload&, const Device&, Recipe recipe) {
      recipe.compile_flags.emplace_back("--ptxas-options=-v");
      const Compilation compilation = compile(recipe);
      INFO(compilation.log);
      CHECK(compilation.ok);
      CHECK_THAT(compilation.log, !test::contains("(C75"));
      CHECK_THAT(compilation.log, !test::contains("warning"));
      CHECK(!std::regex_search(compilation.log, std::regex("[0-9]{3} bytes stack frame")));
    });
  }
}

TEST_CASE("every range has a fallback that fits the device", "[ranges]") {
  test::WorkloadDraws layers(3);
  test::AttentionDraws attentions(3);
  test::RangeDraws draws(3);
  for (const int architecture : {61, 75, 80, 86, 90, 120}) {
    const Device device = typical_device(architecture);
    for (const Workload& top : {layers.workload(), layers.workload(), attentions.workload()}) {
      const Workload range = draws.below(top);
      INFO(to_text(range));
      const auto [family, config] = fallback(range, device);
      test::check_limits(family->recipe(range, device, config), device);
    }
  }
}

TEST_CASE("recipes share a packed layout where only sizes or the schedule differ", "[ranges]") {
  const Device device = typical_device(90);
  const Template& family = *find_template("hopper");
  const auto layout = [&](std::string_view text) {
    const Workload workload = parse_workload(text);
    const Config config =
        test::AttentionDraws(text.size()).config_for(family, workload, device).value();
    return family.recipe(workload, device, config).packed_layout;
  };
  const std::string usual = layout("dense m=64 n=96 k=128");
  CHECK(!usual.empty());
  CHECK(layout("dense m=65..4096 n=96 k=128") == usual);
  CHECK(layout("dense m=64 n=96 k=128 weights_order=kn") != usual);
  CHECK(layout("dense m=64 n=128 k=96") != usual);
  const std::string conv = "conv2d c=32 k=32 r=3 s=3 pad=1 precision=int8 zero_points=input ";
  CHECK(layout(conv + "h=9 w=9") == layout(conv + "n=1..8 h=9 w=9"));
  CHECK(layout(conv + "h=9 w=9") != layout(conv + "h=2 w=9"));
}

}  // namespace
}  // namespace hone
