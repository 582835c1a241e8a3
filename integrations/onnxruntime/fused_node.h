#pragma once

#include <list>

#include "integrations/onnxruntime/runners.h"
#include "integrations/onnxruntime/translation.h"

namespace hone::ort {

/// A claimed part, as the one node that ONNX Runtime calls. It is built at once if its inputs'
/// shapes are fixed, and otherwise for each set of them as it comes. Calls take turns.
class FusedNode : public OrtNodeComputeInfo {
 public:
  /// The settings and the memory must outlive this.
  FusedNode(const Ort::ConstGraph& part, const Ort::ConstNode& fused, const Settings& settings,
            DeviceMemory& memory, Ort::Logger logger);

 private:
  void run(const Ort::KernelContext& call);
  Runner& runner_for(const Shapes& shapes);
  std::unique_ptr<Runner> build(const Shapes& shapes) const;

  const Settings& settings_;
  DeviceMemory& memory_;
  Ort::Logger logger_;
  PortNames ports_;
  // These three are kept only if the shapes are open.
  onnx::ModelProto model_;
  LargeWeights weights_;
  std::list<std::string> copied_weights_;

  std::mutex mutex_;
  std::list<std::pair<Shapes, std::unique_ptr<Runner>>> runners_;  ///< The latest used first.
  bool has_dropped_one_ = false;
};

}  // namespace hone::ort
