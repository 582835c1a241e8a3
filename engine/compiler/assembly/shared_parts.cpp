#include "engine/compiler/assembly/shared_parts.h"

#include "runtime/launcher.h"
#include "workload/wire.h"

namespace hone::engine {
namespace {

v1::Recipe without_source(const Recipe& recipe) {
  v1::Recipe message = to_proto(recipe);
  message.clear_source();
  return message;
}

/// All that loading a recipe's kernels depends on.
std::string code_key(const Recipe& recipe) {
  std::string key;
  for (const auto* kernels : {&recipe.pack, &recipe.launch}) {
    for (const Kernel& kernel : *kernels) {
      key += fmt::format("{} {} {} ", kernel.entry, kernel.shared_bytes,
                         kernel.cluster[0] * kernel.cluster[1] * kernel.cluster[2]);
    }
  }
  return key + recipe.binary;
}

}  // namespace

SharedParts::SharedParts(const ConstantIds& constant_ids, const GenericKernels& generic_kernels,
                         const Device& target_device, StorageKind last_constant)
    : ids(constant_ids),
      generic(generic_kernels),
      device(target_device),
      last_constant_(last_constant) {
  description_.set_version(kExecutableVersion);
  v1::Executable::Target& target = *description_.mutable_target();
  target.set_device(device_name(device));
  if (device.kind == DeviceKind::kCuda) {
    target.set_compute_capability(device.compute_capability);
    target.set_multiprocessors(device.multiprocessors);
    target.set_cuda_major(cuda_driver_version() / 1000);
  }
  for (const Recipe& recipe : generic.recipes) *description_.add_generic() = without_source(recipe);
}

SharedParts::Region SharedParts::block(const std::string& name, int64_t bytes, Block::Kind kind) {
  const auto [entry, added] = blocks_.try_emplace(name, description_.blocks_size());
  Block& found = added ? *description_.add_blocks() : *description_.mutable_blocks(entry->second);
  found.set_bytes(std::max(found.bytes(), bytes));
  found.set_kind(kind);
  Region region;
  region.set_block(entry->second);
  region.set_bytes(bytes);
  return region;
}

SharedParts::Region SharedParts::working(const std::string& name, int64_t bytes) {
  return block(name, bytes, Block::KIND_WORKING);
}

SharedParts::Region SharedParts::fault(const std::string& message) {
  v1::Executable::Faults& faults = *description_.mutable_faults();
  const auto [entry, added] = faults_.try_emplace(message, faults.messages_size());
  if (added) faults.add_messages(message);
  Region region = *faults.mutable_region() =
      working("faults", faults.messages_size() * kFaultBytes);
  region.set_offset_bytes(entry->second * kFaultBytes);
  region.set_bytes(kFaultBytes);
  return region;
}

SharedParts::Region SharedParts::constant(const Plan& plan, StorageId id) {
  const Storage& storage = plan.storages[id];
  const std::string name = fmt::format("constant {}", ids.of(plan, id));
  if (storage.kind > last_constant_) return working(name, storage.bytes());
  if (storage.kind == StorageKind::kWeights && plan.model->borrows_weights) {
    Region region = block(name, storage.bytes(), Block::KIND_LENT);
    description_.mutable_blocks(region.block())
        ->set_weights(plan.model->graph.tensor_name(storage.tensor));
    return region;
  }
  if (!blocks_.contains(name)) sources_.push_back({&plan, id});
  return block(name, storage.bytes(), Block::KIND_CONSTANT);
}

int SharedParts::layer(const Workload& workload, const KernelSource& kernels) {
  const auto [entry, added] = layers_.try_emplace(to_text(workload), description_.layers_size());
  if (!added) return entry->second;
  ChosenKernel chosen = kernels(workload);
  v1::Executable::Layer& layer = *description_.add_layers();
  if (!chosen.recipe.binary.empty()) {
    const int first = codes_.try_emplace(code_key(chosen.recipe), entry->second).first->second;
    layer.set_code_distance(entry->second - first);
    if (first != entry->second) chosen.recipe.binary.clear();
  }
  *layer.mutable_recipe() = without_source(chosen.recipe);
  *layer.mutable_signature() = to_proto(workload.signature());
  layer.set_workload(entry->first);
  layer.set_template_name(chosen.template_name);
  layer.set_latency_us(chosen.latency_us);
  return entry->second;
}

/// A layer's buckets all multiply by one matrix, and so do the steps of a recurrent layer.
SharedParts::Constants SharedParts::constants_of(const Plan& plan, const LayerCall& call,
                                                 int layer) {
  const auto [entry, added] = calls_.try_emplace(ids.key_of(plan, call), calls_.size());
  if (added) sources_.push_back({&plan, &call});
  Constants regions;
  for (const Parameter& each : call.layer->workload.signature().parameters) {
    if (each.role != ParameterRole::kConstant) continue;
    regions[each.buffer] = block(fmt::format("call {} {}", entry->second, each.name), each.bytes(),
                                 Block::KIND_CONSTANT);
  }
  const v1::Recipe& recipe = description_.layers(layer).recipe();
  if (recipe.packed_bytes() == 0) return regions;
  regions[Buffer::kPacked] = block(fmt::format("packed {} {}", entry->second, packed_layout(layer)),
                                   recipe.packed_bytes(), Block::KIND_PACKED);
  return regions;
}

std::string SharedParts::packed_layout(int layer) const {
  const v1::Recipe& recipe = description_.layers(layer).recipe();
  if (!recipe.packed_layout().empty()) return recipe.packed_layout();
  std::string layout = fmt::format("code {} {}", code_of(layer), recipe.vendor().workload());
  for (const auto& kernel : recipe.pack()) layout += kernel.SerializeAsString();
  return layout;
}

}  // namespace hone::engine
