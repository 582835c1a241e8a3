// Writes the static nodes that stand for one node, and knows their shapes as it goes.
#pragma once

#include <deque>

#include "graph/expansion/expansion.h"

namespace hone::engine::counting {

/// All that has been written for a graph.
struct Draft {
  Draft(Graph& graph, const ShapedGraph& shaped)
      : rewrite(graph, shaped), infos(shaped.tensors.begin(), shaped.tensors.end()) {}

  Rewrite rewrite;
  std::deque<TensorInfo> infos;  ///< By TensorId.
  std::vector<Node> nodes;
  TensorIds checks;                                 ///< That a pass must make.
  std::set<std::pair<TensorId, TensorId>> at_most;  ///< Sizes whose order is known.
  /// Within an If, a bool that says whether the branch is taken. Both run, and only that one may
  /// raise a fault.
  TensorId taken = kAbsent;
};

class Writer : public Expansion {
 public:
  Writer(Draft& whole, NodeId id) : Expansion(whole.rewrite, id), draft(whole) { share_tensors(); }

  Draft& draft;

  /// Hands its nodes to the draft, with what is known of their outputs.
  void flush();
  const TensorInfo& facts(TensorId id);
  /// Throws ShapeConflict, with the cause, if it is unknown.
  Integers shape_of(TensorId id);

  TensorId whole(int64_t value) { return constant(static_cast<Scalar>(value)); }
  /// One like the node itself.
  TensorId add_same(TensorIds inputs) {
    return add(node.op, std::move(inputs), node.attributes, node.opset);
  }
  /// Here 0 is an extent.
  TensorId reshaped(TensorId tensor, const Integers& shape);
  TensorId flat(TensorId tensor);
  TensorId expanded(TensorId tensor, const Integers& shape);
  /// Cut, or with zeros after it.
  TensorId resized(TensorId tensor, size_t axis, int64_t extent);
  /// 0, 1 and so on, to broadcast along one of `rank` axes.
  TensorId positions_along(int64_t length, size_t axis, size_t rank);
  /// A Gather that never faults: a position beyond an end gives the element at that end.
  TensorId take(TensorId tensor, size_t axis, TensorId places);
  /// A sorted TopK's values and positions.
  TensorIds top(TensorId tensor, size_t axis, int64_t count, bool largest);
  /// Of two bools, where kAbsent is true.
  TensorId both(TensorId first, TensorId second);
};

inline Attributes on_axis(size_t axis) {
  return {with_integer("axis", static_cast<int64_t>(axis))};
}

}  // namespace hone::engine::counting
