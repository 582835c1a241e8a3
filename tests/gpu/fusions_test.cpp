#include "tests/support/catch.h"
#include "tests/support/random_fusions.h"
#include "tests/worker/any_device/lab.h"

namespace hone::test {

TEST_CASE("seeded fusions are right in every family that takes them", "[fusions]") {
  HONE_NEEDS_DEVICE();
  Lab lab;
  RightKernels kernels(lab);
  for (const Template* family : all_templates()) {
    FusionDraws draws(family->name().size());
    for (int i = 0; i < (family->name() == "hopper" ? 100 : 40); ++i) {
      const auto drawn = draws.for_family(*family, lab.device());
      if (!drawn) break;
      const auto& [workload, config] = *drawn;
      kernels.add(fmt::format("{} {}", family->name(), to_text(config)),
                  family->recipe(workload, lab.device(), config));
    }
  }
  kernels.check_all();
}

}  // namespace hone::test
