// Launches a recipe. The worker times exactly what a client launches, since both come here.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

#include "runtime/program.h"
#include "workload/recipe.h"
#include "workload/vendor.h"

namespace hone {

struct Binding {
  uint64_t address = 0;
  int64_t bytes = 0;  ///< That the caller owns from there on.
};

/// The caller's memory for each buffer. Those that the recipe lacks are ignored.
class Bindings {
 public:
  Binding& operator[](Buffer buffer) { return items_.at(static_cast<size_t>(buffer)); }
  const Binding& operator[](Buffer buffer) const { return items_.at(static_cast<size_t>(buffer)); }

 private:
  std::array<Binding, kMaxBuffers> items_{};
};

class Launcher;

struct LaunchOptions {
  /// The library of a vendor recipe. It must outlive the launcher.
  Vendor* vendor = nullptr;
  bool dependent_launch = true;  ///< For the kernels that allow it.
  bool baseline = false;         ///< It is only timed, so its sums may be less exact.
  /// One whose recipe has this one's binary and entries, which are then not loaded again.
  const Launcher* same_code = nullptr;
};

/// A loaded recipe. For a GPU, the device's context must be current for every call.
///
/// `stream` is a CUstream, and is ignored on the CPU. A buffer that is missing, short, misaligned
/// or overlapping throws kBadInput with its name, and nothing is launched.
class Launcher {
 public:
  /// The recipe needs its binary, if it has kernels. The signature is its workload's.
  Launcher(const Recipe& recipe, const Signature& signature, const LaunchOptions& options = {});

  /// Fills the packed buffer. It needs the constants alone: the pack kernels get null for the rest.
  void pack(const Bindings& bindings, void* stream) const;
  /// One call of the workload. It can be captured in a CUDA graph.
  void launch(const Bindings& bindings, void* stream) const;

  /// With the recipe's own buffers.
  const Signature& signature() const { return signature_; }
  /// What the recipe needs of a buffer; 0 if it has no such buffer.
  int64_t bytes(Buffer buffer) const { return bytes_.at(static_cast<size_t>(buffer)); }
  /// The most that any kernel of a call uses.
  KernelResources resources() const;

 private:
  DeviceAddresses checked_addresses(const Bindings& bindings, bool only_constants) const;
  void check_overlaps(const Bindings& bindings) const;

  Signature signature_;
  std::array<int64_t, kMaxBuffers> bytes_{};
  int alignment_bytes_;
  bool may_run_in_place_;
  std::vector<Kernel> pack_, launch_;
  std::shared_ptr<const LoadedProgram> program_;
  std::unique_ptr<VendorLaunch> vendor_call_;
};

inline bool is_vendor(RecipeKind kind) {
  return kind == RecipeKind::kCudnn || kind == RecipeKind::kCublasLt;
}

}  // namespace hone
