// Writes the nodes that stand for one node. They are named `NODE/OPERATOR`, but a product takes the
// node's own name, which is then that of its task.
#pragma once

#include <functional>

#include "graph/expansion/rewrite.h"
#include "graph/model/known_attributes.h"
#include "graph/shapes/call.h"

namespace hone {

inline constexpr int64_t kExpansionOpset = 21;

using Attributes = decltype(Node::attributes);
using TensorIds = std::vector<TensorId>;

/// Whatever it cannot do or tell throws ShapeConflict.
class Expansion {
 public:
  Expansion(Rewrite& whole, NodeId id) : rewrite(whole), node(whole.graph.nodes[id]) {}

  Rewrite& rewrite;
  const Node& node;

  void check_attributes(const std::vector<KnownAttribute>& known) const;
  bool has(size_t slot) const { return node.input(slot) != kAbsent; }
  TensorId input(size_t slot) const;
  const TensorInfo& info(size_t slot) const { return rewrite.shaped.info(input(slot)); }
  /// Which must have one of these ranks, if any are listed.
  Integers extents(size_t slot, std::initializer_list<size_t> ranks = {}) const;
  /// Throws if it has an input in one of these slots.
  void lacks(std::initializer_list<size_t> slots) const;
  /// A positive attribute.
  int64_t count(std::string_view attribute) const;

  /// Notes that the new nodes hold only for this extent, even where they leave sizes open.
  void assume(TensorId tensor, size_t axis, int64_t extent);

  /// From here on it makes no tensor that such an expansion has made, but for a product's. So the
  /// blocks of a model share their masks and tables.
  void share_tensors() { shares_ = true; }

  TensorId constant(Scalar value, DataType type = DataType::kInt64);
  /// A constant that a layer which takes it in need not round to `type`.
  TensorId factor(Scalar value, DataType type) { return add_constant(type, {}, {value}); }
  /// 0, 1 and so on.
  TensorId positions(int64_t length);
  /// The same, for an axis of a tensor, whose extent is `length` at the rewrite's shapes.
  TensorId positions(TensorId tensor, int64_t axis, int64_t length);
  /// That extent, as a scalar.
  TensorId extent(TensorId tensor, int64_t axis, int64_t length);
  TensorId list(const Integers& values);
  /// In the operators of this opset.
  TensorId add(std::string_view op, TensorIds inputs, Attributes attributes = {},
               int64_t opset = kExpansionOpset);
  /// Into equal parts.
  TensorIds split(TensorId whole, int64_t axis, int64_t parts);
  /// One position of an axis, without that axis.
  TensorId pick(TensorId from, int64_t axis, int64_t position);
  /// Along a new axis.
  TensorId stack(TensorIds parts, int64_t axis);
  TensorId transpose(TensorId tensor, const Integers& axes);
  /// 0 copies an extent.
  TensorId reshape(TensorId tensor, const Integers& shape);
  TensorId unsqueeze(TensorId tensor, const Integers& axes);
  TensorId slice(TensorId tensor, int64_t axis, int64_t first, int64_t end, int64_t step = 1);
  TensorId concat(TensorIds parts, int64_t axis);
  TensorId cast(TensorId tensor, DataType type);
  /// Takes a node as it is, from wherever it was.
  void adopt(Node other);
  /// Makes a tensor one of the node's outputs, if it has that one.
  void give(size_t output, TensorId tensor);

  /// Throws if an output that anything reads has not been given.
  void check_outputs() const;
  std::vector<Node> finish();

 private:
  TensorId add_constant(DataType type, Shape shape, Values values);
  TensorId add_node(std::string_view op, TensorIds inputs, Attributes attributes, int64_t opset);
  TensorId made_once(const std::string& recipe, const std::function<TensorId()>& make);

  std::vector<Node> nodes_;
  std::vector<AssumedExtent> assumed_;
  bool shares_ = false;
  std::map<std::string, TensorId> made_;
};

inline Attributes::value_type with_integer(const char* name, int64_t value) {
  return {name, {.integers = {value}}};
}
inline Attributes::value_type with_real(const char* name, float value) {
  return {name, {.reals = {value}}};
}

}  // namespace hone
