// Gathers replacements for some of a graph's nodes, and then makes them all at once.
#pragma once

#include <set>
#include <unordered_map>

#include "graph/shapes/infer.h"

namespace hone {

class Rewrite {
 public:
  Rewrite(Graph& target, const ShapedGraph& shapes);

  Graph& graph;
  const ShapedGraph& shaped;  ///< Of the tensors from before the rewrite.

  /// Whether the new nodes must hold at other batches and lengths too.
  bool leaves_sizes_open = false;

  /// With a name that no other has.
  TensorId add_tensor(std::string_view stem);
  /// Renames a subgraph's tensor if another has its name.
  void make_unique(TensorId id);
  /// Throws ShapeConflict unless the graph has room for so many more nodes.
  void check_room(Dim nodes) const;
  /// Counts a node that may be added. One that never is counts too, which bounds the work.
  void charge(const Node& node);

  /// Tensors that later expansions may use too, by how each was made.
  std::map<std::string, TensorId> shared;

  void replace(NodeId id, std::vector<Node> nodes);
  /// Drops all that a subgraph holds.
  void empty(BodyId body) { emptied_.insert(body); }
  /// Gives whether that changed anything.
  bool apply();

 private:
  std::string unused_name(std::string_view stem);

  std::unordered_map<std::string, int> uses_;  ///< Of the tensors' names.
  std::unordered_map<std::string, int> last_numbers_;
  std::map<NodeId, std::vector<Node>> replacements_;
  std::set<BodyId> emptied_;
  int64_t room_;
};

}  // namespace hone
