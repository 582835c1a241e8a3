// Some of a translated model's nodes, as a model of their own.
#pragma once

#include <onnx/onnx_pb.h>

#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

namespace hone::ort {

/// A name from which a node's number can be told, even after the compiler has spelled the node out.
std::string numbered_name(int number, std::string_view name);
/// -1 for any other name.
int node_number(std::string_view name);

using Shapes = std::map<std::string, std::vector<int64_t>>;

/// Indexes a model, which must outlive it.
class Fragments {
 public:
  explicit Fragments(const onnx::ModelProto& model);

  const onnx::GraphProto& graph() const { return model_.graph(); }
  /// All but the constants that a node reads, in its subgraphs too.
  const std::vector<std::string>& inputs_of(int node) const { return inputs_[node]; }
  /// -1 if no node gives it.
  int producer(const std::string& tensor) const;
  /// Null if it is no tensor.
  const onnx::ValueInfoProto* described(const std::string& tensor) const;

  /// `nodes` ascend. Its inputs have the extents of `shapes`, if they are there, and its outputs
  /// are what the other nodes and the model's caller read.
  onnx::ModelProto extract(std::span<const int> nodes, const Shapes& shapes) const;

 private:
  const onnx::ModelProto& model_;
  std::vector<std::vector<std::string>> inputs_, constants_;
  std::map<std::string, int> producers_;
  std::map<std::string, std::set<int>> readers_;  ///< With -1 for the model's caller.
  std::map<std::string, const onnx::ValueInfoProto*> described_;
  std::map<std::string, const onnx::TensorProto*> initializers_;
  bool has_open_inputs_ = false;
};

}  // namespace hone::ort
