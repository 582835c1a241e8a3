// ONNX Runtime's fusions of a norm, an activation or a product with the nodes round it.
#include <numeric>

#include "graph/expansion/transformers/spellings.h"

namespace hone {
namespace {

constexpr float kRuntimeEpsilon = 1e-12F;

TensorId plus_optional(Expansion& e, TensorId x, size_t slot) {
  return e.has(slot) ? e.add("Add", {x, e.input(slot)}) : x;
}

TensorId runtime_norm(Expansion& e, std::string_view op, std::vector<TensorId> inputs) {
  return e.add(op, std::move(inputs),
               {with_real("epsilon", e.node.real("epsilon", kRuntimeEpsilon))});
}

}  // namespace

TensorId spell_simplified_norm(Expansion& e) {
  const TensorId result = e.add("RMSNormalization", {e.input(0), e.input(1)}, e.node.attributes);
  const DataType type = e.info(1).type;
  return type == e.info(0).type ? result : e.cast(result, type);
}

TensorId spell_skip_norm(Expansion& e) {
  const bool is_centred = e.node.op == "com.microsoft.SkipLayerNormalization";
  const TensorId biased = plus_optional(e, e.input(0), is_centred ? 4 : 3);
  const TensorId sum = e.add("Add", {biased, e.input(1)});
  e.give(3, sum);
  if (!is_centred) return runtime_norm(e, "RMSNormalization", {sum, e.input(2)});
  return runtime_norm(e, "LayerNormalization", {sum, e.input(2), e.node.input(3)});
}

TensorId spell_embedding_norm(Expansion& e) {
  enum Slot : size_t {
    kIds,
    kKinds,
    kWords,
    kPlaces,
    kKindTable,
    kGain,
    kShift,
    kFlags,
    kPlaceIds
  };
  const auto rows = [&](size_t table, TensorId ids) {
    return e.add("Gather", {e.input(table), ids});
  };
  const TensorId places = e.has(kPlaceIds) ? e.input(kPlaceIds)
                                           : e.positions(e.input(kIds), 1, e.extents(kIds, {2})[1]);
  TensorId sum = e.add("Add", {rows(kWords, e.input(kIds)), rows(kPlaces, places)});
  if (e.has(kKinds)) sum = e.add("Add", {sum, rows(kKindTable, e.input(kKinds))});
  if (e.has(kFlags)) {
    const TensorId flags = e.add("Equal", {e.input(kFlags), e.constant(1, e.info(kFlags).type)});
    const TensorId counts = e.add("ReduceSum", {e.cast(flags, DataType::kFloat), e.list({1})},
                                  {with_integer("keepdims", 0)});
    e.give(1, e.cast(counts, DataType::kInt32));
  }
  e.give(2, sum);
  return runtime_norm(e, "LayerNormalization", {sum, e.input(kGain), e.input(kShift)});
}

TensorId spell_biased_gelu(Expansion& e) {
  const bool by_tanh = e.node.op == "com.microsoft.FastGelu";
  return e.add("Gelu", {plus_optional(e, e.input(0), 1)},
               {{"approximate", {.text = by_tanh ? "tanh" : "none"}}});
}

TensorId spell_quick_gelu(Expansion& e) {
  return e.add("Swish", {e.input(0)}, {with_real("alpha", e.node.real("alpha", 1.702F))});
}

TensorId spell_scaled_product(Expansion& e) {
  const Node& node = e.node;
  const auto operand = [&](size_t slot, std::string_view flag) {
    Integers axes(node.integer(flag, 0) != 0 ? e.extents(slot).size() : 0);
    if (axes.size() < 2) return e.input(slot);
    std::iota(axes.begin(), axes.end(), 0);
    std::swap(axes.back(), axes[axes.size() - 2]);
    return e.transpose(e.input(slot), axes);
  };
  const TensorId result = e.add("MatMul", {operand(0, "transA"), operand(1, "transB")});
  const float alpha = node.real("alpha", 1);
  return alpha == 1 ? result : e.add("Mul", {result, e.factor(alpha, e.info(0).type)});
}

}  // namespace hone
