// A fragment as the compiler is to read it.
#pragma once

#include "integrations/onnxruntime/fragment.h"
#include "integrations/onnxruntime/settings.h"

namespace hone::ort {

struct EngineSource {
  /// The fragment's inputs must have their whole shapes.
  EngineSource(onnx::ModelProto fragment, const Settings& settings);

  onnx::ModelProto model;
  engine::ModelOptions options;
};

}  // namespace hone::ort
