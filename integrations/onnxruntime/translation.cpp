#include "integrations/onnxruntime/translation.h"

#include <set>

#include "common/error.h"
#include "integrations/onnxruntime/fragment.h"

namespace hone::ort {
namespace {

/// The compiler looks into smaller ones, for shapes and for masks.
constexpr size_t kMostInlineElements = size_t{1} << 20;

void describe_value(const Ort::ConstValueInfo& value, onnx::ValueInfoProto& described) {
  described.set_name(value.GetName());
  const Ort::ConstTypeInfo type = value.TypeInfo();
  if (type == nullptr || type.GetONNXType() != ONNX_TYPE_TENSOR) {
    bad_input("\"{}\" is not a tensor", described.name());
  }
  const auto info = type.GetTensorTypeAndShapeInfo();
  onnx::TypeProto::Tensor& tensor = *described.mutable_type()->mutable_tensor_type();
  tensor.set_elem_type(info.GetElementType());
  if (!info.HasShape()) return;
  onnx::TensorShapeProto& shape = *tensor.mutable_shape();
  const std::vector<const char*> symbols = info.GetSymbolicDimensions();
  for (const int64_t extent : info.GetShape()) {
    const std::string symbol = symbols[shape.dim_size()];
    onnx::TensorShapeProto::Dimension& dim = *shape.add_dim();
    if (extent >= 0) dim.set_dim_value(extent);
    if (extent < 0 && !symbol.empty()) dim.set_dim_param(symbol);
  }
}

void copy_form(const Ort::ConstTensorTypeAndShapeInfo& info, onnx::TensorProto& tensor) {
  if (info.GetElementType() == ONNX_TENSOR_ELEMENT_DATA_TYPE_STRING) bad_input("it holds strings");
  tensor.set_data_type(info.GetElementType());
  for (const int64_t extent : info.GetShape()) tensor.add_dims(extent);
}

std::string_view value_bytes(const Ort::ConstValue& value) {
  return {static_cast<const char*>(value.GetTensorRawData()), value.GetTensorSizeInBytes()};
}

onnx::TensorProto initializer_of(const Ort::ConstValueInfo& value, bool with_data) {
  onnx::TensorProto tensor;
  tensor.set_name(value.GetName());
  copy_form(value.TypeInfo().GetTensorTypeAndShapeInfo(), tensor);
  if (with_data) tensor.set_raw_data(std::string(bytes_of(value)));
  return tensor;
}

template <class Element>
Element single_of(const Ort::ConstOpAttr& attribute) {
  Element element{};
  Ort::ThrowOnError(attribute.GetValue(element));
  return element;
}

template <class Element, class Field>
void copy_list(const Ort::ConstOpAttr& attribute, Field& field) {
  std::vector<Element> elements;
  Ort::ThrowOnError(attribute.GetValueArray(elements));
  field.Add(elements.begin(), elements.end());
}

void copy_attribute(const Ort::ConstOpAttr& given, onnx::AttributeProto& attribute) {
  using Kind = onnx::AttributeProto;
  attribute.set_name(given.GetName());
  switch (given.GetType()) {
    case ORT_OP_ATTR_INT:
      attribute.set_type(Kind::INT);
      return attribute.set_i(single_of<int64_t>(given));
    case ORT_OP_ATTR_FLOAT:
      attribute.set_type(Kind::FLOAT);
      return attribute.set_f(single_of<float>(given));
    case ORT_OP_ATTR_STRING:
      attribute.set_type(Kind::STRING);
      return attribute.set_s(single_of<std::string>(given));
    case ORT_OP_ATTR_INTS:
      attribute.set_type(Kind::INTS);
      return copy_list<int64_t>(given, *attribute.mutable_ints());
    case ORT_OP_ATTR_FLOATS:
      attribute.set_type(Kind::FLOATS);
      return copy_list<float>(given, *attribute.mutable_floats());
    case ORT_OP_ATTR_STRINGS:
      attribute.set_type(Kind::STRINGS);
      return copy_list<std::string>(given, *attribute.mutable_strings());
    case ORT_OP_ATTR_TENSOR: {
      attribute.set_type(Kind::TENSOR);
      Ort::Value value;
      Ort::ThrowOnError(given.GetTensorAttributeAsOrtValue(value));
      copy_form(value.GetTensorTypeAndShapeInfo().GetConst(), *attribute.mutable_t());
      return attribute.mutable_t()->set_raw_data(std::string(value_bytes(value.GetConst())));
    }
    default:
      bad_input("its attribute {} is of a kind that Hone does not read", attribute.name());
  }
}

void copy_node(const Ort::ConstNode& given, int number, onnx::NodeProto& node);

/// Its nodes bear the number of the node that holds it.
void copy_subgraph(const Ort::ConstGraph& given, int number, onnx::GraphProto& graph) {
  graph.set_name(given.GetName());
  for (const auto& input : given.GetInputs()) describe_value(input, *graph.add_input());
  for (const auto& output : given.GetOutputs()) describe_value(output, *graph.add_output());
  for (const auto& value : given.GetInitializers()) {
    if (!value.IsFromOuterScope()) *graph.add_initializer() = initializer_of(value, true);
  }
  for (const auto& node : given.GetNodes()) copy_node(node, number, *graph.add_node());
}

void copy_node(const Ort::ConstNode& given, int number, onnx::NodeProto& node) {
  const auto name_of = [](const auto& value) { return value == nullptr ? "" : value.GetName(); };
  node.set_op_type(given.GetOperatorType());
  node.set_name(numbered_name(number, given.GetName().empty() ? node.op_type() : given.GetName()));
  node.set_domain(given.GetDomain());
  for (const auto& input : given.GetInputs()) node.add_input(name_of(input));
  for (const auto& output : given.GetOutputs()) node.add_output(name_of(output));
  for (const auto& attribute : given.GetAttributes()) {
    if (attribute.GetType() != ORT_OP_ATTR_GRAPH) copy_attribute(attribute, *node.add_attribute());
  }
  for (const auto& [name, subgraph] : given.GetSubgraphs()) {
    onnx::AttributeProto& attribute = *node.add_attribute();
    attribute.set_name(name);
    attribute.set_type(onnx::AttributeProto::GRAPH);
    copy_subgraph(subgraph, number, *attribute.mutable_g());
  }
}

void add_tensor(const Ort::ConstValueInfo& value, Translation& translation) {
  onnx::GraphProto& graph = *translation.model.mutable_graph();
  onnx::ValueInfoProto described;
  describe_value(value, described);
  if (value.IsConstantInitializer()) {
    const bool is_large =
        value.TypeInfo().GetTensorTypeAndShapeInfo().GetElementCount() > kMostInlineElements;
    graph.mutable_initializer()->Add(initializer_of(value, !is_large));
    if (is_large) translation.large_weights.emplace(described.name(), value);
  }
  graph.mutable_value_info()->Add(std::move(described));
}

}  // namespace

std::string_view bytes_of(const Ort::ConstValueInfo& initializer) {
  Ort::ConstValue value;
  Ort::ThrowOnError(initializer.GetInitializer(value));
  return value_bytes(value);
}

Translation translate(const Ort::ConstGraph& graph) {
  Translation translation;
  translation.model.set_ir_version(graph.GetOnnxIRVersion());
  for (const auto& [domain, version] : graph.GetOperatorSets()) {
    onnx::OperatorSetIdProto& opset = *translation.model.add_opset_import();
    opset.set_domain(domain);
    opset.set_version(version);
  }
  onnx::GraphProto& body = *translation.model.mutable_graph();
  body.set_name("hone");
  for (const auto& output : graph.GetOutputs()) body.add_output()->set_name(output.GetName());
  std::set<std::string> added;
  for (const Ort::ConstNode& given : graph.GetNodes()) {
    const int number = body.node_size();
    onnx::NodeProto& node = *body.add_node();
    const auto attempt = [&](const auto& work) {
      try {
        work();
      } catch (const std::exception& error) {
        translation.foreign_nodes.emplace(number, error.what());
      }
    };
    attempt([&] { copy_node(given, number, node); });
    for (const auto& values : {given.GetInputs(), given.GetImplicitInputs(), given.GetOutputs()}) {
      for (const Ort::ConstValueInfo& value : values) {
        if (value == nullptr || added.contains(value.GetName())) continue;
        attempt([&] {
          add_tensor(value, translation);
          added.insert(value.GetName());
        });
      }
    }
    if (!translation.foreign_nodes.contains(number)) continue;
    // Only what it reads matters, and a subgraph that is half made would not tell.
    node.clear_attribute();
    for (const auto& value : given.GetImplicitInputs()) node.add_input(value.GetName());
  }
  return translation;
}

}  // namespace hone::ort
