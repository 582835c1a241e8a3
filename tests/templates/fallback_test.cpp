#include "tests/support/builtin.h"
#include "tests/support/random_workloads.h"
#include "tests/templates/limits.h"

namespace hone {
namespace {

void check_fallback(const Workload& workload, const Device& device) {
  INFO(to_text(workload) << " on sm_" << device.compute_capability);
  const auto [family, config] = fallback(workload, device);
  CHECK(why_illegal(*family, workload, device, config) == std::nullopt);
  test::check_limits(family->recipe(workload, device, config), device);
}

TEST_CASE("the shapes that broke other tuners have a fallback that fits the device") {
  const char* text = GENERATE(
      "conv2d n=10000 h=32 w=32 c=3 k=64 r=5 s=5 pad=2",
      "conv2d n=65536 h=4 w=4 c=16 k=32 r=3 s=3 pad=1", "conv2d h=800 w=750 c=3 k=64 r=3 s=3 pad=1",
      "conv2d h=1 w=1 c=2048 k=256 r=1 s=1", "conv2d h=73 w=73 c=80 k=192 r=3 s=3",
      "conv2d n=600 h=256 w=256 c=64 k=8 r=1 s=1", "conv2d n=600 h=256 w=256 c=8 k=64 r=1 s=1",
      "dense m=8 n=50000 k=50000", "dense m=16 n=768 k=50257", "dense m=17 n=17 k=17");
  for (const auto& [architecture, precision] :
       {std::pair(75, Precision::kInt8), {86, Precision::kFp32}, {90, Precision::kFp16}}) {
    Workload workload = parse_workload(text);
    check_fallback(workload.op().in_precision(precision), typical_device(architecture));
  }
}

TEST_CASE("every workload has a fallback on every architecture, and simt always serves it") {
  test::WorkloadDraws draws(11);
  for (size_t i = 0; i < 48; ++i) {
    const Device device = typical_device(test::kArchitectures[i % test::kArchitectures.size()]);
    const Workload workload = draws.workload();
    check_fallback(workload, device);
    INFO(to_text(workload));
    CHECK(!legal_configs(*find_template("simt"), workload, device).empty());
  }
}

TEST_CASE("a workload that no template serves is refused with each template's reason") {
  const Device cpu{.model = "plain", .vector_bytes = 32};
  CHECK_THROWS_WITH(fallback(parse_workload("dense m=8 n=8 k=8 precision=int8"), cpu),
                    test::contains("simt: it needs a GPU") && test::contains("cpu: ") &&
                        !test::contains("attention"));
}

}  // namespace
}  // namespace hone
