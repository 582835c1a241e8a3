#include "tests/engine/executor/greeting.h"
#include "tests/support/catch.h"

namespace hone::test {

TEST_CASE("a constant or a port that does not fit its block is refused") {
  CHECK_THROWS_WITH(output_of(greeting("short")), contains("does not fit"));
  engine::Executable wide = greeting();
  wide.description.mutable_programs(0)->mutable_outputs(0)->mutable_region()->set_bytes(7);
  CHECK_THROWS_WITH(output_of(wide), contains("outside its block"));
}

TEST_CASE("kernels for another processor are refused before they load") {
  engine::Executable foreign = greeting();
  foreign.description.add_layers()->mutable_recipe()->set_target("x86-64-v4096");
  CHECK_THROWS_WITH(output_of(foreign), contains("the kernel is for x86-64-v4096"));
  foreign = greeting();
  foreign.description.mutable_generic(0)->set_target("riscv-v128");
  CHECK_THROWS_WITH(output_of(foreign), contains("the kernel is for riscv-v128"));
  foreign.description.mutable_target()->set_device("a-gpu");
  foreign.description.mutable_target()->set_compute_capability(11);
  CHECK_THROWS_WITH(output_of(foreign), contains("the engine is for a-gpu, and cannot run here"));
}

}  // namespace hone::test
