// Which nodes the provider claims.
#pragma once

#include "integrations/onnxruntime/fragment.h"
#include "integrations/onnxruntime/settings.h"

namespace hone::ort {

using Reasons = std::map<int, std::string>;  ///< By node.

struct Partition {
  /// The compiler takes each by itself, and no path leaves one and comes back to it.
  std::vector<std::vector<int>> parts;
  Reasons left_out;
};

/// `model` is a translation's, with its weights stripped.
Partition partition(const onnx::ModelProto& model, Reasons foreign_nodes, const Settings& settings);

}  // namespace hone::ort
