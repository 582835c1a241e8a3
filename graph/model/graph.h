// A model as its file gives it, in ONNX's operators, with functions inlined. It knows nothing of
// the shapes that it will run at: see graph/shapes/infer.h.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "graph/model/shape.h"

namespace hone {

/// Indices into Graph's vectors.
using TensorId = int;
using NodeId = int;
using BodyId = int;
/// An optional input or output that was left out, or the producer of a graph input.
inline constexpr int kAbsent = -1;

/// One line of valid UTF-8, within kMaxNameBytes. A name that must change for that ends in a hash
/// of what it was, so different names stay different.
std::string short_name(std::string_view name);

/// An extent as the file declares it: a number, a name, or neither.
struct DeclaredDim {
  Dim extent;
  std::string symbol;
};

struct Tensor {
  std::string name;        ///< From short_name, and unique in its body.
  std::string whole_name;  ///< As the file has it, where only its length changed `name`.
  DataType declared_type = DataType::kUnknown;
  std::optional<std::vector<DeclaredDim>> declared_shape;
  std::optional<TensorInfo> initializer;
  NodeId producer = kAbsent;
  std::vector<NodeId> readers;  ///< Each once, those in subgraphs too.
  bool is_output = false;       ///< Of the model or of a subgraph.
  bool holds_weights = false;   ///< An input that stands for weights which the file leaves out.
};

/// A single integer or real is a list of one.
struct Attribute {
  Integers integers;
  std::vector<float> reals;
  std::string text;  ///< Several are joined by commas.
  std::optional<TensorInfo> tensor;
  BodyId body = kAbsent;
};

struct Node {
  std::string name;  ///< Unique in the graph.
  std::string op;    ///< With its domain unless that is ONNX's: "Conv", "com.microsoft.QGemm".
  int64_t opset = 0;
  std::vector<TensorId> inputs, outputs;
  std::vector<TensorId> captures;  ///< What its subgraphs read from outside themselves.
  std::map<std::string, Attribute, std::less<>> attributes;
  BodyId owner = 0;
  std::string why_whole;  ///< Why graph/expansion could not spell it out.

  TensorId input(size_t index) const { return index < inputs.size() ? inputs[index] : kAbsent; }
  TensorId output(size_t index) const { return index < outputs.size() ? outputs[index] : kAbsent; }
  bool is(std::initializer_list<std::string_view> ops) const;
  const Attribute* find(std::string_view attribute) const;
  int64_t integer(std::string_view attribute, int64_t fallback) const;
  Integers integers(std::string_view attribute, Integers fallback = {}) const;
  float real(std::string_view attribute, float fallback) const;
  std::string_view text(std::string_view attribute, std::string_view fallback = "") const;
  /// `Conv "conv1"`, for messages.
  std::string label() const;
};

/// The main graph, a branch or a loop's body.
struct Body {
  std::vector<TensorId> inputs;  ///< Those of the main graph leave the initializers out.
  std::vector<TensorId> outputs;
  std::vector<NodeId> nodes;  ///< Each after those that it reads from.
};

/// An extent that the nodes which stand for another were written for.
struct AssumedExtent {
  TensorId tensor = kAbsent;
  size_t axis = 0;
  int64_t extent = 0;
};

struct Graph {
  std::vector<Tensor> tensors;
  std::vector<Node> nodes;
  std::vector<Body> bodies;  ///< The first is the main graph.
  /// Inputs of the main graph that have an initializer. They are constants until drop_default.
  std::vector<TensorId> defaults;
  std::vector<std::string> notices;
  /// What the file asks for and the graph leaves out. Its shapes are right, and it must not run.
  std::vector<std::string> unsupported;
  /// Where expand_nodes left sizes open, these must not be among those that vary.
  std::vector<AssumedExtent> assumed_extents;

  TensorId add_tensor(std::string_view name);
  /// Appends the node to its owner. Throws kBadInput past kMaxNodes.
  NodeId add_node(Node node);
  /// Call when the nodes have changed: links producers and readers, orders the nodes and makes
  /// their names unique. Throws kBadInput for a cycle.
  void finish();

  /// Makes an input that has a default, if `name` is one, into one that the caller gives.
  void drop_default(std::string_view name);

  /// Empty for kAbsent.
  std::string tensor_name(TensorId id) const { return id == kAbsent ? "" : tensors[id].name; }
};

}  // namespace hone
