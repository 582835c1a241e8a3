// Layer and RMS norms that are spelled out in means, squares and a root.
#include <algorithm>

#include "graph/fusion/norms/found.h"

namespace hone {
namespace {

class SpelledNormFinder {
 public:
  SpelledNormFinder(const FusionContext& context, NodeId last) : context_(context), last_(last) {}

  std::optional<FoundNorm> find() const {
    const Node& node = context_.graph.nodes[last_];
    if (!node.is({"Mul", "Div"}) || !is_plain(last_) || node.inputs.size() != 2)
      return std::nullopt;
    for (const size_t slot : {0, 1}) {
      const TensorId x = node.input(slot), other = node.input(1 - slot);
      if (!context_.info(x).has_shape() || shape(x) != shape(node.output(0))) continue;
      const TensorId radicand = node.op == "Mul" ? inverse_root_of(other)
                                : slot == 0      ? operand_of(other, "Sqrt")
                                                 : kAbsent;
      if (std::optional<FoundNorm> norm = norm_of(x, radicand)) return norm;
    }
    return std::nullopt;
  }

 private:
  Shape shape(TensorId id) const { return context_.info(id).shape.value_or(Shape{}); }
  DataType type(TensorId id) const { return context_.info(id).type; }

  bool is_plain(NodeId id) const {
    return context_.is_free(id, last_) && context_.graph.nodes[id].opset >= 7;
  }

  std::optional<Scalar> number(TensorId id) const {
    return product(shape(id)) == 1 ? context_.info(id).uniform_value() : std::nullopt;
  }

  /// Null unless a norm may take it in.
  const Node* plain_producer(TensorId id) const {
    return id != kAbsent && is_plain(context_.graph.tensors[id].producer) ? context_.producer(id)
                                                                          : nullptr;
  }

  /// Before any casts that change nothing.
  TensorId origin(TensorId id) const {
    while (const Node* node = plain_producer(id)) {
      if (!node->is({"Cast", "Identity"}) || type(node->input(0)) != type(id)) break;
      id = node->input(0);
    }
    return id;
  }

  const Node* maker(TensorId id, std::string_view op) const {
    const Node* node = plain_producer(origin(id));
    return node != nullptr && node->op == op && type(id) == DataType::kFloat ? node : nullptr;
  }

  TensorId operand_of(TensorId id, std::string_view op) const {
    const Node* node = maker(id, op);
    return node == nullptr ? kAbsent : origin(node->input(0));
  }

  TensorId base_of(TensorId id, Scalar exponent) const {
    const Node* power = maker(id, "Pow");
    return power != nullptr && number(power->input(1)) == exponent ? origin(power->input(0))
                                                                   : kAbsent;
  }

  TensorId inverse_root_of(TensorId id) const {
    const Node* quotient = maker(id, "Div");
    const TensorId root = quotient != nullptr && number(quotient->input(0)) == 1
                              ? quotient->input(1)
                              : operand_of(id, "Reciprocal");
    return root != kAbsent ? operand_of(root, "Sqrt") : base_of(id, -0.5);
  }

  bool is_square(TensorId id, TensorId x) const {
    const Node* product = maker(id, "Mul");
    if (product == nullptr) return base_of(id, 2) == x;
    return origin(product->input(0)) == x && origin(product->input(1)) == x;
  }

  /// The first of the last axes, if a mean of this shape is taken over those.
  static std::optional<int64_t> first_reduced(const Shape& whole, const Shape& mean) {
    if (whole.size() != mean.size() || whole == mean || product(whole) == 0) return std::nullopt;
    const auto first = std::ranges::mismatch(whole, mean).in2;
    if (std::any_of(first, mean.end(), [](Dim extent) { return extent != 1; })) return std::nullopt;
    return first - mean.begin();
  }

  std::optional<FoundNorm> norm_of(TensorId x, TensorId radicand) const {
    const Node* sum = maker(radicand, "Add");
    if (sum == nullptr) return std::nullopt;
    const size_t slot = number(sum->input(1)) ? 0 : 1;
    const TensorId mean = sum->input(slot), squares = operand_of(mean, "ReduceMean");
    const std::optional<Scalar> epsilon = number(sum->input(1 - slot));
    const std::optional<int64_t> axis = first_reduced(shape(x), shape(mean));
    if (!epsilon || !axis || !is_square(squares, origin(x)) || shape(squares) != shape(x))
      return {};
    FoundNorm norm{.node = last_,
                   .input = origin(x),
                   .output = context_.graph.nodes[last_].output(0),
                   .kind = NormKind::kRms,
                   .epsilon = static_cast<float>(*epsilon),
                   .first_axis = static_cast<size_t>(*axis)};
    const Node* centring = maker(x, "Sub");
    if (centring != nullptr && shape(centring->input(0)) == shape(x) &&
        shape(centring->input(1)) == shape(mean) &&
        operand_of(centring->input(1), "ReduceMean") == origin(centring->input(0))) {
      norm.kind = NormKind::kLayer;
      norm.input = origin(centring->input(0));
    }
    return norm;
  }

  const FusionContext& context_;
  NodeId last_;
};

}  // namespace

std::optional<FoundNorm> find_spelled_norm(const FusionContext& context, NodeId id) {
  return SpelledNormFinder(context, id).find();
}

}  // namespace hone
