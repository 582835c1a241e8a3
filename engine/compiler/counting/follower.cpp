#include "engine/compiler/counting/follower.h"

#include <algorithm>

#include "engine/compiler/counting/size_lists.h"
#include "engine/compiler/operators/table.h"
#include "graph/expansion/expanders.h"

namespace hone::engine::counting {
namespace {

bool reads_any(const Node& node, const auto& test) {
  return std::ranges::any_of(node.inputs, test) || std::ranges::any_of(node.captures, test);
}

Size condition_of(Site& site) {
  if (site.find_sizes(0)) return site.size("", 0);
  const Padded given = site.operand(0);
  if (given.is_counted()) conflict("its condition is not one value");
  return {0, 1, site.cast(site.reshaped(given.id, {}), DataType::kInt64)};
}

Padded either(Site& site, const Size& condition, const Padded& first, const Padded& second) {
  if (first.rank() != second.rank()) conflict("its branches' results differ in rank");
  Sizes extents;
  for (size_t axis = 0; axis < first.rank(); ++axis) {
    extents.push_back(site.select(condition, first.extents[axis], second.extents[axis]));
  }
  const TensorIds inputs{site.truth_of(condition), site.fitted(first.id, extents).id,
                         site.fitted(second.id, extents).id};
  return {site.add("Where", inputs), extents};
}

}  // namespace

bool selects(const Node& node) { return node.is({"NonZero", "Compress", "NonMaxSuppression"}); }

bool Follower::concerns(const Node& node) const {
  return reads_any(node, [&](TensorId id) { return known.tensors.contains(id); }) ||
         (selects(node) && !draft.rewrite.shaped.info(node.output(0)).has_values());
}

bool Follower::reads_counted(const Node& node) const {
  return reads_any(node, [&](TensorId id) {
    return known.tensors.contains(id) && known.tensors.at(id).is_counted();
  });
}

void Follower::follow(NodeId id) {
  Site site(draft, known, id);
  const Node& node = site.node;
  if (const auto reason = unhonoured_request(node)) conflict("{}", *reason);
  const bool in_branch = draft.taken != kAbsent;
  const bool varies = selects(node) || reads_counted(node) ||
                      reads_any(node, [&](TensorId read) { return known.lists.contains(read); });
  const CountedRule rule = find_counted_rule(node.op);
  const bool may_fault = node.op.starts_with("Gather") || node.op == "ScatterND";

  std::vector<Padded> results;
  if (node.op == "If") {
    results = follow_if(site);
  } else if (const std::optional<SizeList> list = varies ? size_list(site) : std::nullopt) {
    results = {{as_tensor(site, *list), {list->shape.begin(), list->shape.end()}}};
    if (!std::ranges::all_of(list->elements, &Size::is_fixed))
      known.lists[node.output(0)] = list->elements;
  } else if (rule != nullptr && (varies || (in_branch && may_fault))) {
    results = rule(site);
  } else if (reads_counted(node)) {
    conflict("it cannot take a tensor whose shape the data decides");
  } else if (!node.captures.empty() ||
             (in_branch && rule == nullptr && !node.is({"Constant", "Shape", "Size"}))) {
    conflict("it cannot run on what the data selects");
  } else {
    return keep(site);
  }
  if (results.size() != node.outputs.size()) conflict("it has {} outputs", node.outputs.size());
  for (const Padded& result : results) {
    if (site.shape_of(result.id) != bounds_of(result.extents))
      conflict("its operands do not fit it");
  }
  for (size_t i = 0; i < results.size(); ++i) {
    if (node.outputs[i] != kAbsent) known.tensors[node.outputs[i]] = results[i];
  }
}

/// Its operands have fixed shapes, so it needs only their stand-ins.
void Follower::keep(Site& site) {
  Node kept = site.node;
  for (TensorId& input : kept.inputs) input = site.stand_in(input);
  for (TensorId& output : kept.outputs) {
    if (output == kAbsent) continue;
    // The values of a large Constant are found in the file by its name.
    const TensorId original = output;
    if (kept.op != "Constant") output = draft.rewrite.add_tensor(site.node.name);
    known.tensors[original] = {output};
  }
  site.adopt(std::move(kept));
  site.flush();
}

std::vector<Padded> Follower::follow_if(Site& site) {
  const Size condition = condition_of(site);
  std::vector<Padded> results = follow_branch(site, "then_branch", condition);
  const std::vector<Padded> others = follow_branch(site, "else_branch", site.minus(1, condition));
  if (condition == 0) results = others;
  for (size_t i = 0; !condition.is_fixed() && i < results.size(); ++i) {
    results[i] = either(site, condition, results[i], others[i]);
  }
  for (const char* name : {"then_branch", "else_branch"})
    dissolve(site, site.node.find(name)->body);
  return results;
}

std::vector<Padded> Follower::follow_branch(Site& site, std::string_view name,
                                            const Size& is_taken) {
  const Attribute* branch = site.node.find(name);
  if (branch == nullptr || branch->body == kAbsent) conflict("it has no {}", name);
  const Body& body = draft.rewrite.graph.bodies[branch->body];
  if (body.outputs.size() != site.node.outputs.size() || !body.inputs.empty())
    conflict("its branch does not fit it");
  if (is_taken == 0) return {};
  const TensorId outer =
      std::exchange(draft.taken, site.both(draft.taken, site.truth_of(is_taken)));
  site.flush();
  for (const NodeId inner : body.nodes) {
    const Node& node = draft.rewrite.graph.nodes[inner];
    try {
      if (!node.outputs.empty()) follow(inner);
    } catch (const ShapeConflict& reason) {
      conflict("its branch has {}: {}", node.label(), reason.what());
    }
  }
  draft.taken = outer;
  std::vector<Padded> results;
  for (const TensorId output : body.outputs) results.push_back(site.padded(output));
  return results;
}

}  // namespace hone::engine::counting
