// The two ways to run a claimed part at one set of shapes.
#pragma once

#include "integrations/onnxruntime/device_memory.h"
#include "integrations/onnxruntime/fragment.h"
#include "integrations/onnxruntime/settings.h"

namespace hone::ort {

/// A part's tensors, in the order of ONNX Runtime's fused node.
struct PortNames {
  std::vector<std::string> inputs, outputs;
};

/// The bytes of the initializers that a fragment has only the shapes of.
using LargeWeights = std::map<std::string, std::string_view>;

/// For one thread at a time. It has finished when `run` returns.
class Runner {
 public:
  virtual ~Runner() = default;
  virtual void run(const Ort::KernelContext& call) = 0;
};

/// Builds an engine. Throws kBadInput if the compiler does not take the fragment.
std::unique_ptr<Runner> engine_runner(onnx::ModelProto fragment, const LargeWeights& weights,
                                      const PortNames& ports, const Settings& settings,
                                      DeviceMemory& memory, const Ort::Logger& logger);

/// A session of ONNX Runtime's own, on the CPU. Nodes are claimed before the inputs' shapes are
/// known, and cannot be given back.
std::unique_ptr<Runner> session_runner(onnx::ModelProto fragment, const LargeWeights& weights,
                                       const PortNames& ports, DeviceMemory& memory);

}  // namespace hone::ort
