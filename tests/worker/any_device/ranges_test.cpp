#include "tests/support/catch.h"
#include "tests/support/random_ranges.h"
#include "tests/worker/any_device/lab.h"

namespace hone::test {

TEST_CASE("a ranged kernel of each family is right across its range", "[ranges]") {
  HONE_NEEDS_DEVICE();
  Lab lab;
  RightKernels kernels(lab);
  const Device& device = lab.device();
  for (const Template* family : all_templates()) {
    RangeDraws draws(device.compute_capability + family->name().size());
    const int count = family->name().ends_with("hopper") ? 48 : 16;
    for (int i = 0; i < count; ++i) {
      const auto drawn = draws.for_family(*family, device);
      if (!drawn) break;
      add_kernel(kernels, lab, device, drawn->first, {family, drawn->second});
    }
  }
  kernels.check_all();
}

TEST_CASE("a kernel that is right only at the top of its range fails, and says at which size",
          "[ranges]") {
  HONE_NEEDS_DEVICE();
  Lab lab;
  const Workload range = parse_workload("dense m=3..40 n=24 k=32 epilogue=sigmoid");
  const auto [family, config] = fallback(range, lab.device());
  Recipe recipe = family->recipe(range, lab.device(), config);
  const Recipe at_bottom = recipe_at(recipe, sizes_to_check(range).front());
  // It is always launched as for three rows, or as for the forty that it holds.
  for (const auto& [fixed, failure] : {std::pair{at_bottom.launch, "outputs"},
                                       {recipe.launch, "at batch=1 m=3: it wrote past the end"}}) {
    recipe.launch = fixed;
    for (Kernel& kernel : recipe.launch) kernel.rules.clear();
    const TrialResult result = lab.trial(recipe).get().only_result();
    CHECK(to_text(result.outcome) == "wrong_result");
    CHECK_THAT(result.message, contains("at batch=1 m="));
    CHECK_THAT(result.message, contains(failure));
  }
}

}  // namespace hone::test
