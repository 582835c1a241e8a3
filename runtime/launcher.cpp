#include "runtime/launcher.h"

#include <algorithm>

#include "common/error.h"

namespace hone {

Launcher::Launcher(const Recipe& recipe, const Signature& signature, const LaunchOptions& options)
    : signature_(with_own_buffers(signature, recipe)),
      alignment_bytes_(std::max(recipe.alignment_bytes, 1)),
      may_run_in_place_(recipe.residual_may_be_output),
      pack_(recipe.pack),
      launch_(recipe.launch) {
  for (const Parameter& parameter : signature_.parameters) {
    bytes_.at(static_cast<size_t>(parameter.buffer)) = parameter.bytes();
  }
  if (is_vendor(recipe.kind)) {
    if (options.vendor == nullptr) bad_input("a vendor recipe needs its library to be open");
    if (!options.baseline && options.vendor->rounds_partial_sums(recipe)) {
      fail(ErrorKind::kFailed,
           "the vendor's engine rounds parts of its sums to 16 bits; tune the workload again");
    }
    vendor_call_ = options.vendor->load(recipe);
  }
  if (pack_.empty() && launch_.empty()) return;
  program_ = options.same_code != nullptr ? options.same_code->program_
                                          : load_program(recipe, options.dependent_launch);
}

DeviceAddresses Launcher::checked_addresses(const Bindings& bindings, bool only_constants) const {
  DeviceAddresses addresses{};
  for (const Parameter& parameter : signature_.parameters) {
    if (only_constants && parameter.role != ParameterRole::kConstant) continue;
    const Binding& binding = bindings[parameter.buffer];
    if (binding.address == 0) bad_input("the {} buffer is missing", parameter.name);
    if (binding.bytes < bytes(parameter.buffer)) {
      bad_input("the {} buffer has {} bytes, and needs {}", parameter.name, binding.bytes,
                bytes(parameter.buffer));
    }
    if (binding.address % static_cast<uint64_t>(alignment_bytes_) != 0) {
      bad_input("the {} buffer must be aligned to {} bytes", parameter.name, alignment_bytes_);
    }
    addresses.at(static_cast<size_t>(parameter.buffer)) = binding.address;
  }
  return addresses;
}

void Launcher::check_overlaps(const Bindings& bindings) const {
  const auto range_of = [&](const Parameter& parameter) {
    const uint64_t begin = bindings[parameter.buffer].address;
    return std::pair(begin, begin + static_cast<uint64_t>(bytes(parameter.buffer)));
  };
  for (const Parameter& written : signature_.parameters) {
    if (!written.is_written()) continue;
    for (const Parameter& other : signature_.parameters) {
      const auto ours = range_of(written), theirs = range_of(other);
      if (&other == &written || ours.first >= theirs.second || theirs.first >= ours.second)
        continue;
      if (may_run_in_place_ && other.may_alias == written.buffer && ours == theirs) continue;
      bad_input("the {} and {} buffers overlap", written.name, other.name);
    }
  }
}

void Launcher::pack(const Bindings& bindings, void* stream) const {
  if (pack_.empty()) return;
  const DeviceAddresses addresses = checked_addresses(bindings, true);
  for (const Kernel& kernel : pack_) program_->run(kernel, addresses, stream);
}

void Launcher::launch(const Bindings& bindings, void* stream) const {
  const DeviceAddresses addresses = checked_addresses(bindings, false);
  check_overlaps(bindings);
  if (vendor_call_) vendor_call_->launch(addresses, stream);
  for (const Kernel& kernel : launch_) program_->run(kernel, addresses, stream);
}

KernelResources Launcher::resources() const {
  KernelResources most;
  for (const Kernel& kernel : launch_) {
    const KernelResources used = program_->resources(kernel);
    most.registers = std::max(most.registers, used.registers);
    most.local_bytes = std::max(most.local_bytes, used.local_bytes);
    most.shared_bytes = std::max(most.shared_bytes, used.shared_bytes);
  }
  return most;
}

}  // namespace hone
