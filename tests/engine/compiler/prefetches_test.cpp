#include "engine/compiler/assembly/prefetches.h"

#include "tests/support/builtin.h"
#include "tests/support/catch.h"
#include "workload/wire.h"

namespace hone::engine {
namespace {

/// Four steps of one layer, whose weights are the blocks 0 to 3.
v1::Executable layers_in_a_row(const Device& device) {
  const Workload workload = parse_workload("dense m=128 n=1024 k=1024 precision=fp16");
  const Template& family = *find_template("hopper");
  const int64_t bytes = workload.signature().bytes(Linear::kWeights);
  v1::Executable description;
  v1::Executable::Layer& layer = *description.add_layers();
  *layer.mutable_recipe() =
      to_proto(family.recipe(workload, device, legal_configs(family, workload, device).front()));
  *layer.mutable_signature() = to_proto(workload.signature());
  v1::Executable::Program& program = *description.add_programs();
  for (int block = 0; block < 4; ++block) {
    description.add_blocks()->set_kind(v1::Executable::Block::KIND_CONSTANT);
    v1::Executable::Step& step = *program.add_steps();
    step.set_layer(0);
    step.add_arguments();
    v1::Executable::Region& weights = *step.add_arguments();
    weights.set_block(block);
    weights.set_bytes(bytes);
  }
  return description;
}

TEST_CASE("a layer prefetches the weights of the one two ahead, unless all stay in the cache") {
  Device device = typical_device(90);
  v1::Executable description = layers_in_a_row(device);
  const std::string before = description.SerializeAsString();
  add_prefetches(description, device);
  CHECK(description.SerializeAsString() == before);

  device.l2_bytes = 8 << 20;
  add_prefetches(description, device);
  std::vector<std::pair<int, int64_t>> hints;
  for (const v1::Executable::Step& step : description.programs(0).steps()) {
    const auto &first = step.arguments(kMaxBuffers - 2), &end = step.arguments(kMaxBuffers - 1);
    hints.emplace_back(first.block(), end.offset_bytes() - first.offset_bytes());
  }
  CHECK(hints == decltype(hints){{2, 1 << 20}, {3, 1 << 20}, {2, 0}, {3, 0}});
  CHECK(from_proto(description.layers(0).recipe()).launch.back().arguments.back() ==
        Argument(Buffer{kMaxBuffers - 1}));
}

}  // namespace
}  // namespace hone::engine
