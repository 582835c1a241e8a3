#include "integrations/onnxruntime/engine_source.h"

#include <algorithm>

namespace hone::ort {
namespace {

/// Whether its results are simply of its operands' type, whichever that is.
bool follows_its_operands(const onnx::NodeProto& node) {
  const auto fixes_a_type = [](const onnx::AttributeProto& attribute) {
    return attribute.has_g() || attribute.has_t() || attribute.name() == "to" ||
           attribute.name().ends_with("dtype");
  };
  const std::string& op = node.op_type();
  return op != "CastLike" && op.find("uantize") == std::string::npos &&
         std::ranges::none_of(node.attribute(), fixes_a_type);
}

/// ONNX Runtime's CPU computes a run of float16 nodes in float32, and rounds only at its end.
class Widening {
 public:
  explicit Widening(onnx::GraphProto& graph) : graph_(graph) {
    for (const auto* values : {&graph.input(), &graph.value_info(), &graph.output()}) {
      for (const auto& value : *values) types_[value.name()] = value.type();
    }
    for (const auto& tensor : graph.initializer()) {
      types_[tensor.name()].mutable_tensor_type()->set_elem_type(tensor.data_type());
    }
  }

  void run() {
    google::protobuf::RepeatedPtrField<onnx::NodeProto> nodes;
    nodes.Swap(graph_.mutable_node());
    for (onnx::NodeProto& node : nodes) {
      const auto narrow = [&](const std::string& name) { return is_narrow(name); };
      if (follows_its_operands(node) && std::ranges::any_of(node.input(), narrow)) {
        add_widened(std::move(node));
      } else {
        graph_.mutable_node()->Add(std::move(node));
      }
    }
  }

 private:
  bool is_narrow(const std::string& name) const {
    const auto found = types_.find(name);
    return found != types_.end() &&
           found->second.tensor_type().elem_type() == onnx::TensorProto::FLOAT16;
  }

  void add_widened(onnx::NodeProto node) {
    for (std::string& input : *node.mutable_input()) {
      if (!is_narrow(input)) continue;
      if (!wide_.contains(input)) add_cast(node, input, name_wide(input), onnx::TensorProto::FLOAT);
      input = wide_.at(input);
    }
    onnx::NodeProto& added = *graph_.add_node() = node;
    for (std::string& output : *added.mutable_output()) {
      if (!is_narrow(output)) continue;
      add_cast(node, name_wide(output), output, onnx::TensorProto::FLOAT16);
      onnx::ValueInfoProto& described = *graph_.add_value_info();
      *described.mutable_type() = types_.at(output);
      described.mutable_type()->mutable_tensor_type()->set_elem_type(onnx::TensorProto::FLOAT);
      described.set_name(output = wide_.at(output));
    }
  }

  const std::string& name_wide(const std::string& narrow) {
    std::string name = narrow + "/wide";
    while (!types_.try_emplace(name).second) name += "r";
    return wide_[narrow] = name;
  }

  /// It bears the number of the node that it is for.
  void add_cast(const onnx::NodeProto& owner, const std::string& from, const std::string& to,
                int type) {
    onnx::NodeProto& cast = *graph_.add_node();
    cast.set_op_type("Cast");
    cast.set_name(owner.name() + "/Cast");
    cast.add_input(from);
    cast.add_output(to);
    onnx::AttributeProto& attribute = *cast.add_attribute();
    attribute.set_name("to");
    attribute.set_type(onnx::AttributeProto::INT);
    attribute.set_i(type);
  }

  onnx::GraphProto& graph_;
  std::map<std::string, std::string> wide_;
  std::map<std::string, onnx::TypeProto> types_;  ///< Its keys are the names that are taken.
};

}  // namespace

EngineSource::EngineSource(onnx::ModelProto fragment, const Settings& settings)
    : model(std::move(fragment)), options(settings.model) {
  // In a file, an extent of 0 stands for an open one.
  for (const onnx::ValueInfoProto& input : model.graph().input()) {
    InputShape& shape = options.data_shapes.emplace_back(InputShape{input.name()});
    for (const auto& dim : input.type().tensor_type().shape().dim()) {
      shape.extents.push_back(dim.dim_value());
    }
  }
  if (!settings.is_on_gpu()) Widening(*model.mutable_graph()).run();
}

}  // namespace hone::ort
