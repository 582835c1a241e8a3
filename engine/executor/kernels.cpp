#include "engine/executor/kernels.h"

#include <set>

#include "workload/wire.h"

namespace hone::engine {
namespace {

constexpr int kGenericAlignmentBytes = 16;

Bindings bindings_of(const Kernels::Step& step, const Blocks& blocks) {
  const DeviceAddresses addresses = Kernels::addresses(step, blocks);
  Bindings bindings;
  for (int i = 0; i < step.arguments_size(); ++i) {
    bindings[static_cast<Buffer>(i)] = {addresses.at(i), step.arguments(i).bytes()};
  }
  return bindings;
}

/// The first of the layers' steps with each key. A negative key leaves a step out.
std::vector<const Kernels::Step*> distinct_layer_steps(
    const v1::Executable& description, const std::function<int(const Kernels::Step&)>& key_of) {
  std::set<int> seen;
  std::vector<const Kernels::Step*> steps;
  for (const v1::Executable::Program& program : description.programs()) {
    for (const Kernels::Step& step : program.steps()) {
      const int key = step.has_layer() && !step.packs() ? key_of(step) : -1;
      if (key >= 0 && seen.insert(key).second) steps.push_back(&step);
    }
  }
  return steps;
}

int packed_block(const Kernels::Step& step) {
  constexpr auto kPacked = static_cast<int>(Buffer::kPacked);
  const bool packs = kPacked < step.arguments_size() && step.arguments(kPacked).bytes() != 0;
  return packs ? step.arguments(kPacked).block() : -1;
}

}  // namespace

Kernels::Kernels(const v1::Executable& description, Processor& processor, bool dependent_launch,
                 OpenVendor open_vendor) {
  for (const v1::Recipe& message : description.generic()) {
    if (message.launch().empty()) continue;
    const Recipe recipe = from_proto(message);
    const std::shared_ptr<const LoadedProgram> program = load_program(recipe, dependent_launch);
    for (const Kernel& kernel : recipe.launch) generic_.push_back({kernel, program});
  }
  for (const v1::Executable::Layer& layer : description.layers()) {
    const Recipe recipe = from_proto(layer.recipe());
    Vendor* vendor = is_vendor(recipe.kind) ? &processor.vendor(recipe.kind, open_vendor) : nullptr;
    const bool is_single = vendor == nullptr && recipe.launch.size() == 1;
    LaunchOptions options{vendor, dependent_launch};
    if (layer.code_distance() != 0) {
      options.same_code = &layers_.at(layers_.size() - layer.code_distance()).launcher;
    }
    layers_.push_back({Launcher(recipe, from_proto(layer.signature()), options), vendor != nullptr,
                       is_single ? std::optional(recipe.launch.front()) : std::nullopt,
                       std::max(recipe.alignment_bytes, 1)});
  }
}

void Kernels::pack(const v1::Executable& description, const Blocks& blocks, void* stream) const {
  for (const Step* step : distinct_layer_steps(description, packed_block)) {
    if (description.blocks().at(packed_block(*step)).kind() != v1::Executable::Block::KIND_PACKED)
      continue;
    layers_.at(step->layer()).launcher.pack(bindings_of(*step, blocks), stream);
  }
}

void Kernels::rehearse(const v1::Executable& description, const Blocks& blocks,
                       void* stream) const {
  for (const Step* step : distinct_layer_steps(description, &Step::layer)) {
    if (layers_.at(step->layer()).is_vendor) launch(*step, blocks, stream);
  }
}

void Kernels::launch(const Step& step, const Blocks& blocks, void* stream) const {
  if (step.has_layer()) {
    const Launcher& launcher = layers_.at(step.layer()).launcher;
    const Bindings bindings = bindings_of(step, blocks);
    step.packs() ? launcher.pack(bindings, stream) : launcher.launch(bindings, stream);
    return;
  }
  const auto& [kernel, program] = generic_.at(step.generic_kernel());
  program->run(kernel, addresses(step, blocks), stream);
}

const Kernel* Kernels::only_kernel(const Step& step) const {
  if (!step.has_layer()) return &generic_.at(step.generic_kernel()).kernel;
  const std::optional<Kernel>& kernel = layers_.at(step.layer()).only_kernel;
  return kernel && !step.packs() ? &*kernel : nullptr;
}

int Kernels::alignment_bytes(const Step& step) const {
  return step.has_layer() ? layers_.at(step.layer()).alignment_bytes : kGenericAlignmentBytes;
}

DeviceAddresses Kernels::addresses(const Step& step, const Blocks& blocks) {
  DeviceAddresses found{};
  for (int i = 0; i < step.arguments_size(); ++i) {
    if (step.has_layer() && step.arguments(i).bytes() == 0) continue;
    found.at(i) = reinterpret_cast<uint64_t>(blocks.address(step.arguments(i)));
  }
  return found;
}

}  // namespace hone::engine
