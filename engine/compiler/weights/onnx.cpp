#include <onnx/onnx_pb.h>

#include <algorithm>
#include <fstream>

#include "common/error.h"
#include "common/text.h"
#include "engine/compiler/weights/weights.h"

namespace hone::engine {
namespace {

namespace fs = std::filesystem;

template <class Field>
std::string field_bytes(const Field& field, size_t element_bytes) {
  std::string bytes;
  for (const auto value : field) bytes.append(reinterpret_cast<const char*>(&value), element_bytes);
  return bytes;
}

bool is_nibbles(DataType type) { return type == DataType::kInt4 || type == DataType::kUint4; }

std::string inner_bytes(const onnx::TensorProto& tensor) {
  if (tensor.has_raw_data()) return tensor.raw_data();
  const auto type = static_cast<DataType>(tensor.data_type());
  const size_t size = is_nibbles(type) ? 1 : facts_of(type).bytes;
  if (type == DataType::kFloat) return field_bytes(tensor.float_data(), size);
  if (type == DataType::kInt64) return field_bytes(tensor.int64_data(), size);
  if (type == DataType::kUint32) return field_bytes(tensor.uint64_data(), size);
  return field_bytes(tensor.int32_data(), size);
}

StoredBytes external_bytes(const onnx::TensorProto& tensor, const fs::path& folder) {
  std::map<std::string, std::string> entries{{"offset", "0"}};
  for (const auto& entry : tensor.external_data()) entries[entry.key()] = entry.value();
  const std::string label = clean_text(entries["location"], 400);
  const fs::path location = fs::path(entries["location"]).lexically_normal();
  if (location.empty() || location.is_absolute() || *location.begin() == "..") {
    bad_input("the external data \"{}\" is outside the model's folder", label);
  }
  const fs::path path = folder / location;
  std::error_code error;
  const auto file_bytes = static_cast<int64_t>(fs::file_size(path, error));
  if (error) {
    return {.why_missing = fmt::format("they are in \"{}\" ({}); put that beside the model", label,
                                       error.message())};
  }
  const auto type = static_cast<DataType>(tensor.data_type());
  const int64_t count = element_count({tensor.dims().begin(), tensor.dims().end()});
  const int64_t length = is_nibbles(type) ? (count + 1) / 2 : count * facts_of(type).bytes;
  const int64_t offset = parse_integer(entries["offset"]).value_or(-1);
  if (offset < 0 || offset > file_bytes - length) {
    bad_input("the external data \"{}\" is too short for \"{}\"", label,
              clean_text(tensor.name(), 200));
  }
  std::string bytes(length, '\0');
  if (!std::ifstream(path, std::ios::binary).seekg(offset).read(bytes.data(), length)) {
    bad_input("cannot read the external data \"{}\"", label);
  }
  return {.bytes = std::move(bytes)};
}

/// A subgraph's tensors count once it has been spelled out, if no others have their names.
void find_stored_tensors(const Model& model, const onnx::GraphProto& graph,
                         std::map<TensorId, const onnx::TensorProto*>& tensors) {
  for (const onnx::TensorProto& tensor : graph.initializer()) {
    tensors.try_emplace(model.find_tensor(tensor.name()), &tensor);
  }
  std::vector<const onnx::GraphProto*> subgraphs;
  for (const onnx::NodeProto& node : graph.node()) {
    for (const auto& attribute : node.attribute()) {
      if (attribute.has_g()) subgraphs.push_back(&attribute.g());
      if (node.op_type() != "Constant" || node.output().empty() || !attribute.has_t()) continue;
      tensors.try_emplace(model.find_tensor(node.output(0)), &attribute.t());
    }
  }
  for (const onnx::GraphProto* subgraph : subgraphs) find_stored_tensors(model, *subgraph, tensors);
}

}  // namespace

WeightFile open_onnx_weights(const Model& model) {
  const auto proto = std::make_shared<onnx::ModelProto>();
  if (!fs::is_regular_file(model.path)) bad_input("a model's weights cannot come through a pipe");
  std::ifstream file(model.path, std::ios::binary);
  if (!proto->ParseFromIstream(&file)) bad_input("the ONNX file's weights are damaged");
  return onnx_weights(model, proto);
}

WeightFile onnx_weights(const Model& model, std::shared_ptr<const onnx::ModelProto> proto) {
  std::map<TensorId, const onnx::TensorProto*> tensors;
  find_stored_tensors(model, proto->graph(), tensors);
  return [&model, proto = std::move(proto), tensors](TensorId id) -> StoredBytes {
    const auto found = tensors.find(id);
    if (found == tensors.end()) {
      const bool is_input = std::ranges::count(model.graph.bodies[0].inputs, id) != 0;
      return {.why_missing = is_input ? "they are an input of the model; give them with --data"
                                      : "they are no dense tensor of the main graph; export again"};
    }
    const onnx::TensorProto& tensor = *found->second;
    if (tensor.data_location() == onnx::TensorProto::EXTERNAL) {
      return external_bytes(tensor, model.path.parent_path());
    }
    StoredBytes stored{.bytes = inner_bytes(tensor)};
    if (stored.bytes.empty()) stored.why_missing = "the file has only their shape; export it whole";
    return stored;
  };
}

}  // namespace hone::engine
