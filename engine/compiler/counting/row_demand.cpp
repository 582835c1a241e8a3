#include "engine/compiler/counting/row_demand.h"

#include <algorithm>

namespace hone::engine::counting {
namespace {

constexpr int kMostNodesFollowed = 64;

class RowDemand {
 public:
  explicit RowDemand(const ShapedGraph& shaped) : shaped_(shaped), graph_(*shaped.graph) {}

  std::optional<int64_t> of(TensorId id) {
    if (id == kAbsent || ++followed_ > kMostNodesFollowed) return std::nullopt;
    std::optional<int64_t> most = graph_.tensors[id].is_output ? of_branch_output(id) : 0;
    for (const NodeId reader : graph_.tensors[id].readers) {
      const std::optional<int64_t> rows = of_reader(graph_.nodes[reader], id);
      most = most && rows ? std::max(most, rows) : std::nullopt;
    }
    return most;
  }

 private:
  /// Of a list with one known element.
  std::optional<Scalar> only(const Node& node, std::string_view attribute, size_t slot,
                             std::optional<Scalar> fallback = {}) const {
    if (node.input(slot) == kAbsent) {
      const Integers values = node.integers(attribute);
      if (values.empty()) return fallback;
      return values.size() == 1 ? std::optional<Scalar>(values[0]) : std::nullopt;
    }
    const TensorInfo& info = shaped_.info(node.input(slot));
    return info.has_values() && info.values->size() == 1 ? info.uniform_value() : std::nullopt;
  }

  std::optional<int64_t> of_reader(const Node& node, TensorId id) {
    if (node.input(0) != id || std::ranges::count(node.inputs, id) != 1) return std::nullopt;
    if (node.is({"Identity", "Cast"}) || (node.op == "Gather" && node.integer("axis", 0) > 0) ||
        (node.op == "Squeeze" && only(node, "axes", 1) > 0)) {
      return of(node.output(0));
    }
    if (node.op != "Slice") return std::nullopt;
    const Scalar end = only(node, "ends", 2).value_or(-1);
    const bool is_front = only(node, "starts", 1) >= 0 && end >= 0 &&
                          only(node, "axes", 3, 0) == 0 && only(node, "steps", 4, 1) > 0;
    return is_front ? std::optional(static_cast<int64_t>(end)) : std::nullopt;
  }

  std::optional<int64_t> of_branch_output(TensorId id) {
    const BodyId owner = graph_.nodes[graph_.tensors[id].producer].owner;
    const std::vector<TensorId>& outputs = graph_.bodies[owner].outputs;
    if (owner == 0 || std::ranges::count(outputs, id) != 1) return std::nullopt;
    for (const Node& node : graph_.nodes) {
      const auto is_ours = [&](const auto& attribute) { return attribute.second.body == owner; };
      if (node.op != "If" || std::ranges::none_of(node.attributes, is_ours)) continue;
      return of(node.output(std::ranges::find(outputs, id) - outputs.begin()));
    }
    return std::nullopt;
  }

  const ShapedGraph& shaped_;
  const Graph& graph_;
  int followed_ = 0;
};

}  // namespace

std::optional<int64_t> rows_needed(const ShapedGraph& shaped, TensorId id) {
  return RowDemand(shaped).of(id);
}

}  // namespace hone::engine::counting
