// From the graph that ONNX Runtime holds back to ONNX's messages, which Hone's compiler reads.
#pragma once

#include <onnx/onnx_pb.h>

#include <map>

#include "integrations/onnxruntime/api.h"

namespace hone::ort {

struct Translation {
  /// Its nodes are the graph's, in running order, each named as `node_number` reads it. Every
  /// tensor has a `value_info`, and only the constant initializers are among its own.
  onnx::ModelProto model;
  /// The initializers that `model` has only the shapes of. They last as long as the graph.
  std::map<std::string, Ort::ConstValueInfo> large_weights;
  /// Why a node cannot be told in Hone's terms, such as one that reads a sequence.
  std::map<int, std::string> foreign_nodes;
};

Translation translate(const Ort::ConstGraph& graph);

/// They are ONNX Runtime's, and last as long as the graph.
std::string_view bytes_of(const Ort::ConstValueInfo& initializer);

}  // namespace hone::ort
