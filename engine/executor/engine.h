// An executable, loaded on its device: its code, its constants and their packed forms. It never
// changes, and any number of contexts run passes on it at once.
#pragma once

#include <optional>

#include "engine/executor/kernels.h"

namespace hone::engine {

struct EngineOptions {
  std::optional<int> gpu;  ///< As open_gpu takes it. An executable for the CPU ignores it.
  bool dependent_launch = true;
  OpenVendor open_vendor = nullptr;  ///< Needed only if a layer is a library's call.
};

class Engine {
 public:
  /// Loads and packs. It keeps neither argument. Throws kBadInput if the device does not suit.
  Engine(const Executable& executable, const EngineOptions& options);
  Engine(const Engine&) = delete;
  ~Engine();

  const std::shared_ptr<Processor>& processor() const { return processor_; }
  const v1::Executable& description() const { return description_; }
  const Kernels& kernels() const { return *kernels_; }
  const Blocks& shared_blocks() const { return *blocks_; }

 private:
  v1::Executable description_;
  std::shared_ptr<Processor> processor_;
  // These must be released with the device's context current.
  std::unique_ptr<Kernels> kernels_;
  std::unique_ptr<Blocks> blocks_;
};

/// The nodes of the layers that have no record, in any program.
std::vector<std::string> nodes_on_fallback(const v1::Executable& description);

}  // namespace hone::engine
