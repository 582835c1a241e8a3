#include "engine/compiler/assembly/spreading.h"

#include "tests/support/builtin.h"
#include "tests/support/catch.h"

namespace hone::engine {
namespace {

struct Launch {
  int64_t blocks = 0, shared_kib = 0, cluster = 1;
};

int add_layer(v1::Executable& description, Launch launch) {
  v1::Recipe& recipe = *description.add_layers()->mutable_recipe();
  recipe.set_binary("code " + std::to_string(description.layers_size()));
  v1::Kernel& kernel = *recipe.add_launch();
  for (const int64_t extent : {launch.blocks, int64_t{1}, int64_t{1}}) kernel.add_grid(extent);
  kernel.add_cluster(launch.cluster);
  kernel.set_shared_bytes(launch.shared_kib << 10);
  kernel.set_dependent_launch(true);
  return description.layers_size() - 1;
}

void add_program(v1::Executable& description, const std::vector<int>& layers) {
  v1::Executable::Program& program = *description.add_programs();
  for (const int layer : layers) program.add_steps()->set_layer(layer);
}

bool second_is_spread(Launch first, Launch second, int architecture = 90) {
  v1::Executable description;
  add_program(description, {add_layer(description, first), add_layer(description, second)});
  const Device device = typical_device(architecture);
  spread_blocks(description, device);
  const v1::Recipe& recipe = description.layers(description.programs(0).steps(1).layer()).recipe();
  const int64_t bytes = recipe.launch(0).shared_bytes();
  CHECK(recipe.binary() == "code 2");
  if (bytes == second.shared_kib << 10) return false;
  CHECK(2 * (bytes + 1024) > device.shared_bytes_per_multiprocessor);
  return true;
}

TEST_CASE("a kernel is spread only if it would crowd the multiprocessors that are left") {
  CHECK(second_is_spread({96, 200}, {96, 48}));
  CHECK(second_is_spread({400, 200}, {8, 48}));
  CHECK(second_is_spread({96, 200}, {128, 48, 2}));
  CHECK_FALSE(second_is_spread({96, 200}, {128, 48, 8}));
  CHECK_FALSE(second_is_spread({96, 100}, {96, 48}));
  CHECK_FALSE(second_is_spread({52, 200}, {112, 80}));
  CHECK_FALSE(second_is_spread({96, 200}, {192, 48}));
  CHECK_FALSE(second_is_spread({96, 200}, {96, 150}));
  CHECK_FALSE(second_is_spread({96, 150}, {96, 48}, 80));
}

TEST_CASE("spread layers that had one binary still share one, and other steps keep theirs") {
  v1::Executable description;
  const int wide = add_layer(description, {96, 200}), first = add_layer(description, {96, 48}),
            second = add_layer(description, {88, 48});
  description.mutable_layers(second)->set_code_distance(second - first);
  description.mutable_layers(second)->mutable_recipe()->clear_binary();
  add_program(description, {wide, second, first, wide, first});
  add_program(description, {wide, second});
  spread_blocks(description, typical_device(90));

  std::vector<int> used;
  for (const auto& program : description.programs()) {
    for (const auto& step : program.steps()) used.push_back(step.layer());
  }
  CHECK(used == std::vector{wide, 3, first, wide, 4, wide, 3});
  CHECK(description.layers(3).code_distance() == 0);
  CHECK(description.layers(3).recipe().binary() == "code 2");
  CHECK(description.layers(4).code_distance() == 1);
  CHECK(description.layers(4).recipe().binary().empty());
  CHECK(description.layers(4).recipe().launch(0).grid(0) == 96);
}

}  // namespace
}  // namespace hone::engine
