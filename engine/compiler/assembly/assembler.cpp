#include "engine/compiler/assembly/assembler.h"

#include "runtime/launcher.h"
#include "workload/wire.h"

namespace hone::engine {
namespace {

v1::Recipe without_source(const Recipe& recipe) {
  v1::Recipe message = to_proto(recipe);
  message.clear_source();
  return message;
}

}  // namespace

Assembler::Assembler(const Plan& plan, const GenericKernels& generic, const Device& device,
                     StorageKind last_constant)
    : plan_(plan), generic_(generic), last_constant_(last_constant) {
  description_.set_version(kExecutableVersion);
  v1::Executable::Target& target = *description_.mutable_target();
  target.set_device(device_name(device));
  if (device.kind == DeviceKind::kCuda) {
    target.set_compute_capability(device.compute_capability);
    target.set_multiprocessors(device.multiprocessors);
    target.set_cuda_major(cuda_driver_version() / 1000);
  }
  *description_.mutable_generic() = without_source(generic.recipe);
  if (plan_.faults.empty()) return;
  v1::Executable::Faults& faults = *description_.mutable_faults();
  *faults.mutable_region() = add_block(std::ssize(plan_.faults) * kFaultBytes);
  for (const Fault& fault : plan_.faults) {
    Region& region = regions_[fault.storage] = faults.region();
    region.set_offset_bytes(faults.messages_size() * kFaultBytes);
    faults.add_messages(fault.message);
  }
}

void Assembler::add_arena(const Arena& arena) {
  description_.set_arena_bytes(arena.bytes);
  Region region = add_block(arena.bytes);
  for (const auto& [id, offset] : arena.offsets) {
    region.set_offset_bytes(offset);
    region.set_bytes(plan_.storages[id].bytes());
    regions_[id] = region;
  }
}

void Assembler::add_generic_step(const Step& step) {
  v1::Executable::Step& added = *program_->add_steps();
  added.set_node(step.node);
  added.set_conversion(step.role == StepRole::kConversion);
  added.set_generic_kernel(static_cast<int>(generic_.index_of.at(&step)));
  for (const Assignment& assignment : step.assignments) {
    for (const auto& [id, offset] : plan_.slots_of(assignment)) {
      const Storage& storage = plan_.storages[id];
      const int64_t bytes = (storage.elements - offset) * facts_of(storage.type).bytes;
      *added.add_arguments() = region_of(View{id, offset}, bytes);
    }
  }
}

void Assembler::add_layer(const Step& step, const KernelSource& kernels) {
  const LayerCall& call = step.call;
  const Workload& workload = call.layer->workload;
  v1::Executable::Step& added = *program_->add_steps();
  added.set_node(step.node);
  added.set_layer(layer_index(workload, kernels));
  const v1::Recipe& recipe = description_.layers(added.layer()).recipe();
  const Signature signature = workload.signature();
  const auto bind = [&](Buffer buffer, const Region& region) {
    while (added.arguments_size() <= static_cast<int>(buffer)) added.add_arguments();
    *added.mutable_arguments(static_cast<int>(buffer)) = region;
  };
  for (const auto& [buffer, view] : call.arguments) {
    bind(buffer, region_of(view, signature.bytes(buffer)));
  }
  for (const auto& [buffer, region] : constants_of(call, recipe)) bind(buffer, region);
  if (const int64_t bytes = recipe.workspace_bytes(); bytes != 0) {
    bind(Buffer::kWorkspace,
         recipe.zeroed_workspace() ? add_block(bytes) : shared_workspace(bytes));
  }
}

/// The steps of a recurrent layer all multiply by one matrix, which is held once.
const Assembler::Constants& Assembler::constants_of(const LayerCall& call,
                                                    const v1::Recipe& recipe) {
  auto& earlier = layer_constants_[call.weights.storage];
  for (const auto& [other, regions] : earlier) {
    if (call.has_constants_of(*other)) return regions;
  }
  const Signature signature = call.layer->workload.signature();
  Constants& regions = earlier.emplace_back(&call, Constants{}).second;
  constants_.emplace_back(&call);
  for (const Parameter& each : signature.parameters) {
    if (each.role != ParameterRole::kConstant) continue;
    regions[each.buffer] = add_block(each.bytes(), Block::KIND_CONSTANT);
  }
  if (recipe.packed_bytes() != 0) {
    regions[Buffer::kPacked] = add_block(recipe.packed_bytes(), Block::KIND_PACKED);
  }
  return regions;
}

Assembler::Region Assembler::add_block(int64_t bytes, Block::Kind kind) {
  Region region;
  region.set_block(description_.blocks_size());
  region.set_bytes(bytes);
  v1::Executable::Block& block = *description_.add_blocks();
  block.set_bytes(bytes);
  block.set_kind(kind);
  return region;
}

Assembler::Region Assembler::region_of(StorageId id) {
  if (const auto found = regions_.find(id); found != regions_.end()) return found->second;
  const Storage& storage = plan_.storages[id];
  const bool constant = storage.kind <= last_constant_;
  if (constant) constants_.emplace_back(id);
  return regions_[id] =
             add_block(storage.bytes(), constant ? Block::KIND_CONSTANT : Block::KIND_WORKING);
}

Assembler::Region Assembler::region_of(const View& view, int64_t bytes) {
  Region region = region_of(view.storage);
  region.set_offset_bytes(region.offset_bytes() +
                          view.offset * facts_of(plan_.storages[view.storage].type).bytes);
  region.set_bytes(bytes);
  return region;
}

/// It grows to the most that any layer needs.
Assembler::Region Assembler::shared_workspace(int64_t bytes) {
  if (!workspace_) workspace_ = add_block(bytes);
  v1::Executable::Block& block = *description_.mutable_blocks(workspace_->block());
  block.set_bytes(std::max(block.bytes(), bytes));
  workspace_->set_bytes(bytes);
  return *workspace_;
}

int Assembler::layer_index(const Workload& workload, const KernelSource& kernels) {
  const auto [entry, added] = layers_.try_emplace(to_text(workload), description_.layers_size());
  if (added) {
    const ChosenKernel chosen = kernels.kernel_for(workload);
    v1::Executable::Layer& layer = *description_.add_layers();
    *layer.mutable_recipe() = without_source(chosen.recipe);
    *layer.mutable_signature() = to_proto(workload.signature());
    layer.set_workload(entry->first);
    layer.set_template_name(chosen.template_name);
    layer.set_latency_us(chosen.latency_us);
  }
  return entry->second;
}

void Assembler::describe(const Port& port, v1::Executable::Port& described) {
  described.set_name(port.whole_name.empty() ? port.name : port.whole_name);
  described.set_type(std::string(facts_of(port.type).name));
  described.mutable_shape()->Assign(port.shape.begin(), port.shape.end());
  *described.mutable_region() =
      region_of(View{port.storage}, element_count(port.shape) * facts_of(port.type).bytes);
}

}  // namespace hone::engine
