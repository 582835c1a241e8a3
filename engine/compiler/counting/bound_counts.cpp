#include "engine/compiler/counting/bound_counts.h"

#include <algorithm>
#include <numeric>

#include "engine/compiler/counting/follower.h"
#include "engine/compiler/ir/array.h"

namespace hone::engine {
namespace counting {
namespace {

/// Of `nodes`, which are in running order, those that give something `wanted`. It adds what they
/// read.
std::vector<NodeId> nodes_giving(std::set<TensorId>& wanted, std::vector<NodeId> ids,
                                 const std::vector<Node>& nodes) {
  std::ranges::reverse(ids);
  std::vector<NodeId> needed;
  for (const NodeId id : ids) {
    const Node& node = nodes[id];
    if (std::ranges::none_of(node.outputs, [&](TensorId output) {
          return output != kAbsent && wanted.contains(output);
        }))
      continue;
    wanted.insert(node.inputs.begin(), node.inputs.end());
    wanted.insert(node.captures.begin(), node.captures.end());
    needed.push_back(id);
  }
  std::ranges::reverse(needed);
  return needed;
}

/// It also reads the checks, so that a pass makes them.
void give_counted(Site& site, TensorId original) {
  TensorIds inputs{site.stand_in(original)};
  Integers axes;
  if (site.facts(inputs[0]).has_shape()) {
    const Padded x = site.padded(original);
    if (x.is_counted() && element_count(bounds_of(x.extents)) == 0) {
      bad_input(
          "the output \"{}\" is always empty, and the data decides its shape; leave it out with "
          "--output",
          site.rewrite.graph.tensor_name(original));
    }
    inputs[0] = site.reshaped(site.compacted(x), bounds_of(x.extents));
    for (int64_t axis = 0; axis < std::ssize(x.extents); ++axis) {
      if (x.extents[axis].is_fixed()) continue;
      axes.push_back(axis);
      inputs.push_back(x.extents[axis].value);
    }
  }
  const TensorIds checks = std::exchange(site.draft.checks, {});
  inputs.insert(inputs.end(), checks.begin(), checks.end());
  site.adopt({.name = site.node.name,
              .op = "hone.Counted",
              .inputs = inputs,
              .outputs = {original},
              .attributes = {{"axes", {.integers = axes}}}});
}

/// Gives whether it could. One that cannot stays, and is reported if it is lowered.
bool try_to_follow(Follower& follower, NodeId id) {
  Draft& draft = follower.draft;
  Node& node = draft.rewrite.graph.nodes[id];
  const size_t checks = draft.checks.size();
  try {
    if (draft.rewrite.shaped.rebatch)
      conflict(
          "the model is exported for another batch; export it for this one, or with a dynamic "
          "batch");
    follower.follow(id);
    return true;
  } catch (const ShapeConflict& reason) {
    node.why_whole = reason.what();
  }
  draft.checks.resize(checks);
  draft.taken = kAbsent;
  // Its own rules would take the padding for data.
  if (follower.reads_counted(node)) node.op = "counted " + node.op;
  for (const TensorId output : node.outputs) {
    if (output != kAbsent) draft.infos[output] = {};
  }
  return false;
}

/// The model's own tensors stay, for the caller, and for the nodes that stay.
void give_outputs(Follower& follower, NodeId id, std::span<const TensorId> outputs) {
  Site site(follower.draft, follower.known, id);
  for (size_t i = 0; i < site.node.outputs.size(); ++i) {
    const TensorId original = site.node.outputs[i];
    if (std::ranges::count(outputs, original) != 0) {
      give_counted(site, original);
    } else {
      site.give(i, site.stand_in(original));
    }
  }
  site.flush();
}

}  // namespace
}  // namespace counting

void refuse_counts(Graph& graph) {
  for (Node& node : graph.nodes) {
    if (!counting::selects(node)) continue;
    node.why_whole =
        "the data decides its shape, so it cannot share a bucket; list the inputs' shapes";
  }
}

bool bound_counts(Graph& graph, const ShapedGraph& shaped, std::span<const TensorId> outputs) {
  if (std::ranges::none_of(graph.nodes, counting::selects)) return false;
  counting::Follower follower(graph, shaped);
  std::set<TensorId> wanted(outputs.begin(), outputs.end());
  std::vector<NodeId> followed;
  for (const NodeId id : counting::nodes_giving(wanted, graph.bodies[0].nodes, graph.nodes)) {
    if (follower.concerns(graph.nodes[id]) && counting::try_to_follow(follower, id))
      followed.push_back(id);
  }
  if (followed.empty()) return false;
  wanted.clear();
  for (const NodeId id : followed) {
    counting::give_outputs(follower, id, outputs);
    wanted.insert(graph.nodes[id].outputs.begin(), graph.nodes[id].outputs.end());
    follower.draft.rewrite.replace(id, {});
  }

  std::vector<Node>& written = follower.draft.nodes;
  std::vector<NodeId> ids(written.size());
  std::iota(ids.begin(), ids.end(), 0);
  std::vector<Node> needed;
  for (const NodeId id : counting::nodes_giving(wanted, ids, written))
    needed.push_back(std::move(written[id]));
  follower.draft.rewrite.replace(followed.front(), std::move(needed));
  return follower.draft.rewrite.apply();
}

}  // namespace hone::engine
