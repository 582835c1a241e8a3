#include "engine/compiler/assembly/assembler.h"

#include "engine/compiler/assembly/sizes.h"
#include "engine/compiler/passes/arena.h"
#include "engine/compiler/prediction.h"
#include "runtime/launcher.h"

namespace hone::engine {
namespace {

void bind(v1::Executable::Step& step, Buffer buffer, const v1::Executable::Region& region) {
  while (step.arguments_size() <= static_cast<int>(buffer)) step.add_arguments();
  *step.mutable_arguments(static_cast<int>(buffer)) = region;
}

}  // namespace

Assembler::Assembler(const Plan& plan, SharedParts& shared, v1::Executable::Program& program)
    : plan_(plan), shared_(shared), program_(program) {
  for (const Fault& fault : plan.faults) regions_[fault.storage] = shared.fault(fault.message);
}

void Assembler::add_preparation() {
  for (const Step& step : plan_.preparation) {
    if (shared_.ids.is_first(plan_, step.storages.front())) add_generic_step(step);
  }
  for (StorageId id = 0; id < std::ssize(plan_.storages); ++id) {
    const Storage& storage = plan_.storages[id];
    if (storage.kind != StorageKind::kFolded || !shared_.ids.is_first(plan_, id)) continue;
    describe({std::to_string(shared_.ids.of(plan_, id)), storage.type, {storage.elements}, id},
             *program_.add_outputs());
  }
}

void Assembler::add_pass(const KernelSource& kernels) {
  add_arena(kernels);
  for (int number = 0; const auto* ports : {&plan_.inputs, &plan_.outputs}) {
    for (const Port& port : *ports) {
      const Storage& storage = plan_.storages[port.storage];
      const std::string name = fmt::format("port {}", number++);
      if (storage.is_constant() || regions_.contains(port.storage)) continue;
      regions_[port.storage] = shared_.working(name, storage.bytes());
    }
  }
  for (int number = 0; const Count& count : plan_.counts) {
    regions_[count.storage] = shared_.working(fmt::format("count {}", number++), sizeof(int64_t));
  }
  for (const Cache& cache : plan_.caches) add_cache(cache);
  if (plan_.sizes >= 0) {
    *program_.mutable_sizes_region() = regions_[plan_.sizes] =
        shared_.working("sizes", plan_.storages[plan_.sizes].bytes());
  }
  const double us_per_byte = weights_us_per_byte(plan_, shared_.device);
  for (const Step& step : plan_.steps) {
    const double weights_us = us_per_byte * static_cast<double>(weights_bytes(step));
    step.role == StepRole::kLayer ? add_layer(step, kernels, weights_us) : add_generic_step(step);
  }
  for (const Port& port : plan_.inputs) describe(port, *program_.add_inputs());
  for (const Port& port : plan_.outputs) describe(port, *program_.add_outputs());
  if (plan_.model->sizes) describe_sizes(plan_, *plan_.model->sizes, program_);
}

void Assembler::add_arena(const KernelSource& kernels) {
  v1::Executable& description = shared_.description();
  const Arena arena = plan_arena(plan_, [&](const Workload& workload) {
    return description.layers(shared_.layer(workload, kernels)).recipe().residual_may_be_output();
  });
  description.set_arena_bytes(std::max(description.arena_bytes(), arena.bytes));
  Region region = shared_.working("arena", arena.bytes);
  for (const auto& [id, offset] : arena.offsets) {
    region.set_offset_bytes(offset);
    region.set_bytes(plan_.storages[id].bytes());
    regions_[id] = region;
  }
}

void Assembler::add_cache(const Cache& cache) {
  const Storage& storage = plan_.storages[cache.storage];
  const Region region = shared_.working("cache " + cache.name, storage.bytes());
  regions_[cache.storage] = region;
  const auto is_listed = [&](const auto& other) {
    return other.region().block() == region.block();
  };
  if (std::ranges::any_of(shared_.description().caches(), is_listed)) return;
  v1::Executable::Cache& added = *shared_.description().add_caches();
  *added.mutable_region() = region;
  added.set_rows(cache.rows);
  added.set_token_bytes(cache.token_elements * facts_of(storage.type).bytes);
}

void Assembler::add_generic_step(const Step& step) {
  if (step.is_fence) {
    fence_ = program_.steps_size();
    packings_.clear();
  }
  v1::Executable::Step& added = *program_.add_steps();
  added.set_node(step.node);
  added.set_conversion(step.role == StepRole::kConversion);
  added.set_estimate_us(generic_step_us(shared_.device, plan_.moved_bytes(step)));
  added.set_generic_kernel(static_cast<int>(shared_.generic.index_of.at(&step)));
  for (const Assignment& assignment : step.assignments) {
    for (const auto& [id, offset] : plan_.slots_of(assignment)) {
      const Storage& storage = plan_.storages[id];
      const int64_t bytes = (storage.elements - offset) * facts_of(storage.type).bytes;
      *added.add_arguments() = region_of(View{id, offset}, bytes);
    }
  }
}

void Assembler::add_layer(const Step& step, const KernelSource& kernels, double weights_us) {
  const LayerCall& call = step.call;
  v1::Executable::Step& added = *program_.add_steps();
  added.set_node(step.node);
  added.set_estimate_us(weights_us);
  added.set_layer(shared_.layer(call.layer->workload, kernels));
  const Signature signature = call.layer->workload.signature();
  for (const auto& [buffer, view] : call.arguments) {
    bind(added, buffer, region_of(view, signature.bytes(buffer)));
  }
  const v1::Recipe& recipe = shared_.description().layers(added.layer()).recipe();
  if (!plan_.model->borrows_weights) {
    for (const auto& [buffer, region] : shared_.constants_of(plan_, call, added.layer())) {
      bind(added, buffer, region);
    }
  } else if (recipe.packed_bytes() != 0) {
    bind(added, Buffer::kPacked, add_packing(added, signature));
  }
  if (recipe.workspace_bytes() == 0) return;
  // One that must start as zeros serves one step of each program, and always with the same code.
  const int code = shared_.code_of(added.layer());
  const std::string name =
      recipe.zeroed_workspace()
          ? fmt::format("zeros {} {} {}", code, recipe.workspace_bytes(), calls_of_code_[code]++)
          : "workspace";
  bind(added, Buffer::kWorkspace, shared_.working(name, recipe.workspace_bytes()));
}

Assembler::Region Assembler::add_packing(v1::Executable::Step step, const Signature& signature) {
  for (const Parameter& each : signature.parameters) {
    if (each.role != ParameterRole::kConstant) bind(step, each.buffer, {});
  }
  const std::string layout = shared_.packed_layout(step.layer());
  Region packed =
      shared_.working(fmt::format("repacked {} {}", packings_[layout]++, layout),
                      shared_.description().layers(step.layer()).recipe().packed_bytes());
  bind(step, Buffer::kPacked, packed);
  step.set_packs(true);
  *program_.add_steps() = std::move(step);
  for (int i = program_.steps_size() - 1; i > fence_; --i)
    program_.mutable_steps()->SwapElements(i - 1, i);
  ++fence_;
  return packed;
}

Assembler::Region Assembler::region_of(const View& view, int64_t bytes) {
  const auto found = regions_.find(view.storage);
  Region region = found != regions_.end() ? found->second : shared_.constant(plan_, view.storage);
  region.set_offset_bytes(region.offset_bytes() +
                          view.offset * facts_of(plan_.storages[view.storage].type).bytes);
  region.set_bytes(bytes);
  return region;
}

void Assembler::describe(const Port& port, v1::Executable::Port& described) {
  described.set_name(port.whole_name.empty() ? port.name : port.whole_name);
  described.set_type(std::string(facts_of(port.type).name));
  described.mutable_shape()->Assign(port.shape.begin(), port.shape.end());
  *described.mutable_region() =
      region_of(View{port.storage}, element_count(port.shape) * facts_of(port.type).bytes);
  for (const Count& count : plan_.counts) {
    if (count.output != port.name) continue;
    v1::Executable::Count& added = *described.add_counts();
    added.set_axis(static_cast<int>(count.axis));
    *added.mutable_region() = region_of(View{count.storage}, sizeof(int64_t));
  }
}

}  // namespace hone::engine
