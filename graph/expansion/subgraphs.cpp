// If and Scan. A subgraph's nodes move to the graph that holds it.
#include <algorithm>

#include "graph/expansion/expanders.h"

namespace hone {
namespace {

BodyId subgraph_of(const Node& node, std::string_view name) {
  const Attribute* found = node.find(name);
  if (found == nullptr || found->body == kAbsent) conflict("it has no {}", name);
  return found->body;
}

/// Copies the nodes that depend on the body's inputs, and at the `first` step takes the others.
TensorIds add_scan_step(Expansion& e, const Body& body, const TensorIds& inputs, bool first) {
  const Graph& graph = e.rewrite.graph;
  std::map<TensorId, TensorId> copies;
  for (size_t i = 0; i < inputs.size(); ++i) copies[body.inputs[i]] = inputs[i];
  const auto copied = [&](TensorIds tensors) {
    for (TensorId& id : tensors) id = copies.contains(id) ? copies[id] : id;
    return tensors;
  };
  for (const NodeId id : body.nodes) {
    Node node = graph.nodes[id];
    if (std::ranges::any_of(node.inputs, [&](TensorId input) { return copies.contains(input); })) {
      node.inputs = copied(node.inputs);
      for (TensorId& output : node.outputs) {
        if (output == kAbsent) continue;
        const TensorId copy = e.rewrite.add_tensor(e.node.name + "/" + graph.tensor_name(output));
        copies[output] = copy;
        output = copy;
      }
    } else if (!first) {
      continue;
    }
    e.adopt(std::move(node));
  }
  return copied(body.outputs);
}

int64_t listed_for(const Node& node, std::string_view attribute, size_t index) {
  const Integers values = node.integers(attribute);
  return index < values.size() ? values[index] : 0;
}

int64_t scan_length(const Expansion& e, size_t states) {
  Dim length;
  for (size_t i = states; i < e.node.inputs.size(); ++i) {
    const Integers shape = e.extents(i);
    const int64_t axis = listed_for(e.node, "scan_input_axes", i - states);
    length = merged(length, shape[normal_axis(axis, shape.size())]);
  }
  if (length == 0) conflict("it has no steps");
  return *length;
}

}  // namespace

void dissolve(Expansion& e, BodyId id) {
  Graph& graph = e.rewrite.graph;
  const std::set<TensorId> outer(e.node.captures.begin(), e.node.captures.end());
  const auto release = [&](const TensorIds& tensors) {
    for (const TensorId tensor : tensors) {
      if (tensor == kAbsent || outer.contains(tensor)) continue;
      e.rewrite.make_unique(tensor);
      graph.tensors[tensor].is_output = false;
    }
  };
  release(graph.bodies[id].outputs);
  for (const NodeId inner : graph.bodies[id].nodes) {
    release(graph.nodes[inner].inputs);
    release(graph.nodes[inner].outputs);
    release(graph.nodes[inner].captures);
  }
  e.rewrite.empty(id);
}

void expand_if(Expansion& e) {
  e.check_attributes({{"then_branch"}, {"else_branch"}});
  const BodyId on_true = subgraph_of(e.node, "then_branch");
  const BodyId on_false = subgraph_of(e.node, "else_branch");
  const std::optional<Scalar> condition = e.info(0).uniform_value();
  if (!condition) conflict("its condition is not known before the model runs");
  const BodyId taken = *condition != 0 ? on_true : on_false;
  const Body& body = e.rewrite.graph.bodies[taken];
  if (body.outputs.size() != e.node.outputs.size() || !body.inputs.empty()) {
    conflict("its branch does not fit it");
  }
  for (const NodeId id : body.nodes) e.adopt(e.rewrite.graph.nodes[id]);
  for (size_t i = 0; i < body.outputs.size(); ++i) e.give(i, body.outputs[i]);
  // It stays with no outputs, so that the other branch's layers are still listed as skipped.
  Node rest = e.node;
  rest.inputs = {e.constant(*condition != 0, DataType::kBool)};
  rest.outputs.clear();
  e.adopt(std::move(rest));
  dissolve(e, taken);
}

void expand_scan(Expansion& e) {
  const Node& node = e.node;
  e.check_attributes({{"body"},
                      {"num_scan_inputs"},
                      {"scan_input_axes"},
                      {"scan_output_axes"},
                      {"scan_input_directions"},
                      {"scan_output_directions"}});
  const BodyId id = subgraph_of(node, "body");
  const Body& body = e.rewrite.graph.bodies[id];
  const int64_t scanned = node.integer("num_scan_inputs", 0), count = std::ssize(node.inputs);
  if (scanned < 1 || scanned > count || std::ssize(body.inputs) != count ||
      body.outputs.size() != node.outputs.size() || std::ssize(node.outputs) < count - scanned) {
    conflict("its body does not fit it");
  }
  for (const NodeId inner : body.nodes) {
    const Node& held = e.rewrite.graph.nodes[inner];
    const auto is_subgraph = [](const auto& each) { return each.second.body != kAbsent; };
    if (std::ranges::any_of(held.attributes, is_subgraph)) {
      conflict("its body holds {}, which has a subgraph", held.label());
    }
  }
  const size_t states = count - scanned;
  const int64_t length = scan_length(e, states);
  e.rewrite.check_room(Dim(length) * (1 + std::ssize(body.nodes)));
  TensorIds carried;
  for (size_t i = 0; i < states; ++i) carried.push_back(e.input(i));
  std::vector<TensorIds> gathered(node.outputs.size() - states);
  for (int64_t step = 0; step < length; ++step) {
    for (int64_t i = 0; i < scanned; ++i) {
      const bool backwards = listed_for(node, "scan_input_directions", i) != 0;
      carried.push_back(e.pick(e.input(states + i), listed_for(node, "scan_input_axes", i),
                               backwards ? length - 1 - step : step));
    }
    carried = add_scan_step(e, body, carried, step == 0);
    for (size_t i = 0; i < gathered.size(); ++i) gathered[i].push_back(carried[states + i]);
    carried.resize(states);
  }
  for (size_t i = 0; i < states; ++i) e.give(i, carried[i]);
  for (size_t i = 0; i < gathered.size(); ++i) {
    if (listed_for(node, "scan_output_directions", i) != 0) std::ranges::reverse(gathered[i]);
    e.give(states + i, e.stack(gathered[i], listed_for(node, "scan_output_axes", i)));
  }
  dissolve(e, id);
}

}  // namespace hone
