// Follows counts through a graph, node by node.
#pragma once

#include "engine/compiler/counting/site.h"

namespace hone::engine::counting {

/// Whether its data decides how much it gives.
bool selects(const Node& node);

class Follower {
 public:
  Follower(Graph& graph, const ShapedGraph& shaped) : draft(graph, shaped) {}

  Draft draft;
  StandIns known;

  /// Whether it selects by its data, or reads what follows from a node that does.
  bool concerns(const Node& node) const;
  bool reads_counted(const Node& node) const;
  /// Notes what stands for each of its outputs. Throws ShapeConflict.
  void follow(NodeId id);

 private:
  void keep(Site& site);
  std::vector<Padded> follow_if(Site& site);
  std::vector<Padded> follow_branch(Site& site, std::string_view name, const Size& is_taken);
};

}  // namespace hone::engine::counting
