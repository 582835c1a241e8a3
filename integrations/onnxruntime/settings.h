#pragma once

#include <hone/client.h>

#include "engine/compiler/model.h"
#include "integrations/onnxruntime/api.h"
#include "runtime/discovery.h"

namespace hone::ort {

/// What one session asks of the provider.
struct Settings {
  /// Throws kBadInput for an option that is unknown or wrong.
  Settings(const OrtSessionOptions& session, LocalDevice device);

  bool is_on_gpu() const { return target.device.kind != DeviceKind::kCpu; }

  LocalDevice target;
  engine::ModelOptions model{.inputs_may_be_weights = false};
  client::ClientOptions records;
  bool no_vendor = false;
};

}  // namespace hone::ort
