// A served recipe, ready to launch in the caller's program. hone/c_api.h states the rules.
#pragma once

#include <memory>

#include "client/public_signature.h"
#include "client/turns.h"
#include "runtime/processor.h"

namespace hone {

struct KernelOrigin {
  std::string device;     ///< The name that it was served for.
  std::string toolchain;  ///< That built its binary.
  OpenVendor open_vendor = nullptr;
};

/// Compiles a served recipe that has no binary, or one from a toolchain that is too new to load.
void complete_binary(Recipe& recipe, const std::string& toolchain);

class LoadedKernel {
 public:
  LoadedKernel(Recipe recipe, const Signature& signature, const KernelOrigin& origin,
               std::optional<int> gpu, bool dependent_launch);
  LoadedKernel(const LoadedKernel&) = delete;
  ~LoadedKernel();

  int gpu() const { return processor_->ordinal(); }
  /// Throws kBadInput if it has a packed buffer or a workspace.
  void launch(std::span<const hone_array> arrays, void* stream) const;

 private:
  friend class PackedLayer;

  PublicSignature signature_;
  bool is_vendor_;
  bool zeroed_workspace_;
  std::shared_ptr<Processor> processor_;
  std::optional<Launcher> launcher_;
};

class PackedLayer {
 public:
  PackedLayer(std::shared_ptr<const LoadedKernel> kernel, std::span<const hone_tensor> constants,
              void* stream);
  PackedLayer(const PackedLayer&) = delete;
  ~PackedLayer();

  void launch(std::span<const hone_tensor> arguments, void* stream) const;

 private:
  using Allocations = std::vector<std::shared_ptr<void>>;

  void check_reach(std::span<const hone_tensor> tensors) const;
  void allocate_missing(BindTime time, Bindings& bindings, Allocations& owned, void* stream) const;

  std::shared_ptr<const LoadedKernel> kernel_;
  Bindings constants_;
  Allocations owned_;
  std::unique_ptr<Turns> turns_;  ///< Only if there is a workspace.
};

}  // namespace hone
