#include "graph/sizes/decoder.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/text.h"
#include "graph/model/layer_ops.h"

namespace hone::sizes {
namespace {

/// The one node that takes more of the tensor than its shape, past any that only hand it on.
NodeId true_reader(const Graph& graph, TensorId& id) {
  while (!graph.tensors[id].is_output) {
    std::vector<NodeId> readers = graph.tensors[id].readers;
    std::erase_if(readers, [&](NodeId reader) {
      return graph.nodes[reader].op == "Shape" && graph.nodes[reader].owner == 0;
    });
    if (readers.size() != 1) break;
    const Node& node = graph.nodes[readers[0]];
    if (node.owner != 0 || node.output(0) == kAbsent) break;
    if (!node.is({"Identity", "Concat"}) || node.inputs.size() != 1) return readers[0];
    id = node.output(0);
  }
  return kAbsent;
}

/// The output that has this input and then the new tokens, with the axis of those.
std::pair<TensorId, int64_t> present_of(const Node& node, TensorId past) {
  if (std::ranges::count(node.inputs, past) != 1) return {kAbsent, 0};
  const size_t slot = std::ranges::find(node.inputs, past) - node.inputs.begin();
  if (node.op == "Concat" && node.inputs.size() == 2 && slot == 0) {
    return {node.output(0), node.integer("axis", 1)};
  }
  const size_t keys = node.op == "Attention" ? 4 : 6;
  const bool joins = node.is({"Attention", "com.microsoft.MultiHeadAttention"});
  return {joins && (slot == keys || slot == keys + 1) ? node.output(slot - keys + 1) : kAbsent, 2};
}

std::vector<Past> find_pasts(const Graph& graph, const std::vector<bool>& needed,
                             const Space& space) {
  std::vector<Past> pasts;
  for (const auto& [input, extents] : space.inputs) {
    TensorId id = input;
    const NodeId reader = needed[input] ? true_reader(graph, id) : kAbsent;
    if (reader == kAbsent || !is_float(graph.tensors[input].declared_type)) continue;
    const auto [present, axis] = present_of(graph.nodes[reader], id);
    const int64_t rank = std::ssize(extents);
    if (std::ranges::count(graph.bodies[0].outputs, present) != 0 && axis >= -rank && axis < rank) {
      pasts.push_back({input, present, static_cast<size_t>((axis + rank) % rank)});
    }
  }
  return pasts;
}

/// Whether the last axis of this input is declared as that of all tokens, old and new.
bool spans_all_tokens(const Tensor& input) {
  if (!input.declared_shape || input.declared_shape->size() < 2) return false;
  const DeclaredDim& last = input.declared_shape->back();
  if (last.extent.known()) return false;
  return mentions_any(lower_case(last.symbol), {"+", "total"}) || input.name == "attention_mask" ||
         input.name == "mask";
}

void settle_masks(const Graph& graph, const std::vector<Past>& pasts, Extent total, Space& space) {
  const auto is_past = [&](TensorId id) {
    return std::ranges::count(pasts, id, &Past::input) != 0;
  };
  const auto tokens = std::ranges::find_if(space.inputs, [&](const auto& input) {
    return input.second.size() >= 2 && !is_past(input.first) &&
           !spans_all_tokens(graph.tensors[input.first]);
  });
  if (tokens == space.inputs.end()) return;
  const Extent& fresh = tokens->second[1];
  total.fixed = total.fixed + fresh.fixed;
  total.variables.insert(total.variables.end(), fresh.variables.begin(), fresh.variables.end());
  if (total.variables.empty()) return;
  for (auto& [id, extents] : space.inputs) {
    if (is_past(id) || !spans_all_tokens(graph.tensors[id])) continue;
    extents.back() = total;
    space.notices.push_back(fmt::format(
        R"(the last axis of "{}" is taken as the past tokens and those of "{}" together)",
        graph.tensor_name(id), graph.tensor_name(tokens->first)));
  }
}

}  // namespace

void settle_decoder(const Graph& graph, const std::vector<bool>& needed,
                    std::span<const InputShape> data, Space& space) {
  std::vector<Past> pasts = find_pasts(graph, needed, space);
  const auto length_of = [&](const Past& past) -> Extent& {
    return space.inputs[past.input][past.axis];
  };
  const auto first =
      std::ranges::find_if(pasts, [&](const Past& past) { return length_of(past).fixed.known(); });
  if (first == pasts.end()) return;
  const Extent length = length_of(*first);
  const Box box = space.box();
  std::erase_if(pasts, [&](const Past& past) {
    const Extent& own = length_of(past);
    return own.fixed.known() && (own.in(box).least() != length.in(box).least() ||
                                 own.in(box).most() != length.in(box).most());
  });
  for (const Past& past : pasts) length_of(past) = length;
  settle_masks(graph, pasts, length, space);
  if (length.variables.empty() || box[length.variables[0]].least != 0) return;
  for (const InputShape& given : data) {
    const auto name_of = [&](const Past& past) { return graph.tensor_name(past.input); };
    if (std::ranges::count(pasts, short_name(given.name), name_of) != 0) return;
  }
  space.variables[length.variables[0]].counts_cached = true;
  space.notices.push_back(fmt::format(
      "\"{}\" and the other pasts, {} in all, are a cache on the device, and no inputs or outputs",
      graph.tensor_name(pasts[0].input), pasts.size()));
  space.caches = std::move(pasts);
}

}  // namespace hone::sizes
