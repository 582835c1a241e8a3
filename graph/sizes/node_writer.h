// Writes the nodes of a padded graph. It makes no tensor twice, so a model's blocks share their
// masks and indices.
#pragma once

#include "graph/expansion/expansion.h"
#include "graph/sizes/size.h"

namespace hone::sizes {

class NodeWriter {
 public:
  NodeWriter(Graph& graph, const ShapedGraph& shaped) : names_(graph, shaped) {}

  std::string stem;  ///< Names what is added.

  TensorId add(std::string_view op, TensorIds inputs, Attributes attributes = {});
  /// A node like `node`, with one new output.
  TensorId add_like(const Node& node, TensorIds inputs);
  void adopt(Node node) { nodes_.push_back(std::move(node)); }
  /// How many times a node or a size has been asked for.
  int64_t requests() const { return requests_; }

  TensorId constant(Scalar value, DataType type = DataType::kInt64);
  TensorId list(const Integers& values);
  /// An int64 scalar.
  TensorId size(const Size& value);
  /// The same, and never a constant.
  TensorId size_from_input(const Size& value);
  /// 0, 1 and so on, followed by so many axes of one element.
  TensorId positions(int64_t count, size_t axes_after = 0);
  TensorId reshape(TensorId tensor, const Integers& shape);
  TensorId cast(TensorId tensor, DataType type);
  TensorId gather(TensorId tensor, size_t axis, TensorId indices);
  TensorId slice(TensorId tensor, size_t axis, int64_t first, int64_t end, int64_t step = 1);
  /// A copy that takes the tensor's name, and its place among the model's outputs.
  TensorId stand_in(TensorId output, TensorId tensor);

  /// The int64 input that holds these, or kAbsent if there are none.
  TensorId sizes_input() const { return sizes_input_; }
  const std::vector<Size>& sizes() const { return sizes_; }
  /// Puts the nodes in the place of the main graph's.
  void finish();

 private:
  TensorId add_constant(DataType type, Shape shape, Values values);
  TensorId add_node(Node node);

  Rewrite names_;
  std::vector<Node> nodes_;
  std::map<std::string, TensorId> made_;
  std::vector<Size> sizes_;
  TensorId sizes_input_ = kAbsent;
  int64_t requests_ = 0;
};

}  // namespace hone::sizes
