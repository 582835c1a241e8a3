#include "integrations/onnxruntime/fragment.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/text.h"

namespace hone::ort {
namespace {

std::set<std::string> tensors_read_by(const onnx::NodeProto& node) {
  std::set<std::string> read(node.input().begin(), node.input().end());
  for (const onnx::AttributeProto& attribute : node.attribute()) {
    const onnx::GraphProto& body = attribute.g();
    std::set<std::string> inside;
    for (const auto& inner : body.node()) inside.merge(tensors_read_by(inner));
    for (const auto& output : body.output()) inside.insert(output.name());
    for (const auto& input : body.input()) inside.erase(input.name());
    for (const auto& constant : body.initializer()) inside.erase(constant.name());
    for (const auto& inner : body.node()) {
      for (const std::string& output : inner.output()) inside.erase(output);
    }
    read.merge(inside);
  }
  read.erase("");
  return read;
}

bool has_fixed_shape(const onnx::TypeProto::Tensor& tensor) {
  const auto is_fixed = [](const auto& dim) { return dim.has_dim_value(); };
  return tensor.has_shape() && std::ranges::all_of(tensor.shape().dim(), is_fixed);
}

}  // namespace

std::string numbered_name(int number, std::string_view name) {
  return fmt::format("{}:{}", number, name);
}

int node_number(std::string_view name) {
  return static_cast<int>(parse_integer(name.substr(0, name.find(':'))).value_or(-1));
}

Fragments::Fragments(const onnx::ModelProto& model)
    : model_(model), inputs_(graph().node_size()), constants_(graph().node_size()) {
  for (const auto& value : graph().value_info()) described_[value.name()] = &value;
  for (const auto& tensor : graph().initializer()) initializers_[tensor.name()] = &tensor;
  for (const auto& output : graph().output()) readers_[output.name()].insert(-1);
  for (int node = 0; node < graph().node_size(); ++node) {
    for (const std::string& name : graph().node(node).output()) producers_[name] = node;
    for (const std::string& name : tensors_read_by(graph().node(node))) {
      (initializers_.contains(name) ? constants_ : inputs_)[node].push_back(name);
      readers_[name].insert(node);
    }
  }
  has_open_inputs_ = std::ranges::any_of(graph().value_info(), [&](const auto& value) {
    return producer(value.name()) < 0 && !has_fixed_shape(value.type().tensor_type());
  });
}

int Fragments::producer(const std::string& tensor) const {
  const auto found = producers_.find(tensor);
  return found == producers_.end() ? -1 : found->second;
}

const onnx::ValueInfoProto* Fragments::described(const std::string& tensor) const {
  const auto found = described_.find(tensor);
  return found == described_.end() ? nullptr : found->second;
}

onnx::ModelProto Fragments::extract(std::span<const int> nodes, const Shapes& shapes) const {
  const auto is_inside = [&](int node) { return std::ranges::binary_search(nodes, node); };
  onnx::ModelProto fragment;
  fragment.set_ir_version(std::max<int64_t>(model_.ir_version(), onnx::IR_VERSION_2019_1_22));
  *fragment.mutable_opset_import() = model_.opset_import();
  onnx::GraphProto& body = *fragment.mutable_graph();
  body.set_name(graph().name());
  std::set<std::string> added;
  for (const int node : nodes) {
    *body.add_node() = graph().node(node);
    for (const std::string& name : constants_[node]) {
      if (added.insert(name).second) *body.add_initializer() = *initializers_.at(name);
    }
    for (const std::string& name : inputs_[node]) {
      if (is_inside(producer(name)) || !added.insert(name).second) continue;
      onnx::ValueInfoProto& input = *body.add_input() = *described_.at(name);
      if (!shapes.contains(name)) continue;
      onnx::TensorShapeProto& shape = *input.mutable_type()->mutable_tensor_type()->mutable_shape();
      shape.clear_dim();
      for (const int64_t extent : shapes.at(name)) shape.add_dim()->set_dim_value(extent);
    }
    for (const std::string& name : graph().node(node).output()) {
      if (!readers_.contains(name)) continue;
      const bool is_output = !std::ranges::all_of(readers_.at(name), is_inside);
      onnx::ValueInfoProto& note = is_output ? *body.add_output() : *body.add_value_info();
      note = *described_.at(name);
      // A model whose inputs were opened after its export still declares the old extents.
      if (has_open_inputs_) note.mutable_type()->mutable_tensor_type()->clear_shape();
    }
  }
  return fragment;
}

}  // namespace hone::ort
