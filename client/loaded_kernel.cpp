#include "client/loaded_kernel.h"

#include "client/named_arrays.h"
#include "client/target.h"
#include "common/error.h"
#include "runtime/compiler.h"
#include "runtime/discovery.h"
#include "schedule_db/compatibility.h"

namespace hone {
namespace {

std::shared_ptr<Processor> processor_for(const Recipe& recipe, const KernelOrigin& origin,
                                         std::optional<int> gpu) {
  if (recipe.kind != RecipeKind::kCpu) return open_gpu(gpu, compute_capability_in(origin.device));
  if (gpu) bad_input("the kernel is for the CPU, not for GPU {}", *gpu);
  check_cpu_target(recipe.target);
  return open_cpu();
}

}  // namespace

void complete_binary(Recipe& recipe, const std::string& toolchain) {
  if (recipe.kind != RecipeKind::kCpu) {
    v1::Environment here;
    here.set_driver_version(cuda_driver_version());
    if (!loads_binaries_of(toolchain, here)) recipe.binary.clear();
  }
  compile_if_needed(recipe, "the kernel");
}

LoadedKernel::LoadedKernel(Recipe recipe, const Signature& signature, const KernelOrigin& origin,
                           std::optional<int> gpu, bool dependent_launch)
    : signature_(signature, recipe),
      is_vendor_(is_vendor(recipe.kind)),
      zeroed_workspace_(recipe.zeroed_workspace),
      processor_(processor_for(recipe, origin, gpu)) {
  complete_binary(recipe, origin.toolchain);
  processor_->enter([&] {
    Vendor* vendor = is_vendor_ ? &processor_->vendor(recipe.kind, origin.open_vendor) : nullptr;
    launcher_.emplace(recipe, signature, LaunchOptions{vendor, dependent_launch});
  });
}

LoadedKernel::~LoadedKernel() {
  processor_->enter_to_release([this] { launcher_.reset(); });
}

void LoadedKernel::launch(std::span<const hone_array> arrays, void* stream) const {
  if (is_vendor_ || launcher_->bytes(Buffer::kPacked) + launcher_->bytes(Buffer::kWorkspace) != 0) {
    bad_input("this kernel must be packed first");
  }
  const Bindings bindings = bind_arrays(launcher_->signature(), arrays);
  processor_->enter([&] {
    for (const hone_array& array : arrays) {
      if (!processor_->can_reach(array.data))
        bad_input("{} is not in the memory of GPU {}", array.name, gpu());
    }
    launcher_->launch(bindings, stream);
  });
}

PackedLayer::PackedLayer(std::shared_ptr<const LoadedKernel> kernel,
                         std::span<const hone_tensor> constants, void* stream)
    : kernel_(std::move(kernel)) {
  kernel_->signature_.bind(BindTime::kPack, constants, constants_);
  const Processor& processor = *kernel_->processor_;
  processor.enter([&] {
    check_reach(constants);
    Allocations owned, scratch;
    allocate_missing(BindTime::kPack, constants_, owned, stream);
    const Binding& workspace = constants_[Buffer::kWorkspace];
    if (kernel_->zeroed_workspace_ && workspace.bytes != 0) {
      processor.clear(reinterpret_cast<void*>(workspace.address), workspace.bytes, stream);
    }
    kernel_->launcher_->pack(constants_, stream);
    // A dependent launch reads the constants before it waits for anything.
    processor.wait(stream);
    if (kernel_->is_vendor_) {
      // A library loads its kernels at their first launch, which must not be within a capture.
      Bindings rehearsal = constants_;
      allocate_missing(BindTime::kLaunch, rehearsal, scratch, stream);
      kernel_->launcher_->launch(rehearsal, stream);
      processor.wait(stream);
    }
    if (workspace.bytes != 0) turns_ = std::make_unique<Turns>(kernel_->processor_);
    owned_ = std::move(owned);
  });
}

PackedLayer::~PackedLayer() {
  kernel_->processor_->enter_to_release([this] { owned_.clear(); });
}

void PackedLayer::allocate_missing(BindTime time, Bindings& bindings, Allocations& owned,
                                   void* stream) const {
  for (const hone_parameter& parameter : kernel_->signature_.parameters()) {
    Binding& binding = bindings[buffer_of(parameter.tensor.buffer)];
    if (binding.address != 0 || (parameter.at_pack != 0) != (time == BindTime::kPack)) continue;
    void* address = owned.emplace_back(kernel_->processor_->allocate(parameter.bytes)).get();
    kernel_->processor_->clear(address, parameter.bytes, stream);
    binding = {reinterpret_cast<uint64_t>(address), parameter.bytes};
  }
}

void PackedLayer::check_reach(std::span<const hone_tensor> tensors) const {
  for (const hone_tensor& tensor : tensors) {
    const hone_parameter* parameter = kernel_->signature_.find(tensor.buffer);
    if (parameter != nullptr && !kernel_->processor_->can_reach(tensor.data)) {
      bad_input("{} is not in the memory of GPU {}", parameter->name, kernel_->gpu());
    }
  }
}

void PackedLayer::launch(std::span<const hone_tensor> arguments, void* stream) const {
  Bindings bindings = constants_;
  kernel_->signature_.bind(BindTime::kLaunch, arguments, bindings);
  const auto call = [&] {
    check_reach(arguments);
    kernel_->launcher_->launch(bindings, stream);
  };
  turns_ ? turns_->take(stream, call) : kernel_->processor_->enter(call);
}

}  // namespace hone
