#pragma once

#include "integrations/onnxruntime/device_memory.h"
#include "integrations/onnxruntime/settings.h"

namespace hone::ort {

/// One session's provider: it claims parts of the graph, and makes a node of each.
class Provider : public OrtEp {
 public:
  /// The memory must outlive this.
  Provider(const OrtSessionOptions& session, DeviceMemory& memory, const OrtLogger* logger);

 private:
  void claim(const Ort::ConstGraph& graph, OrtEpGraphSupportInfo* claims) const;
  void compile(const OrtGraph** parts, const OrtNode** fused, size_t count,
               OrtNodeComputeInfo** nodes) const;

  Settings settings_;
  DeviceMemory& memory_;
  Ort::Logger logger_;
};

}  // namespace hone::ort
