// ONNX's own Attention.
#include "graph/expansion/transformers/heads.h"
#include "graph/expansion/transformers/spellings.h"

namespace hone {
namespace {

enum AttentionSlot : size_t { kQueries, kKeys, kValues, kMask, kPastKeys, kPastValues, kKeyCounts };

Heads attention_operand(Expansion& e, size_t slot) {
  const Integers shape = e.extents(slot, {3, 4});
  if (shape.size() == 4) return input_heads(e, slot);
  return split_heads(e, e.input(slot), shape,
                     e.count(slot == kQueries ? "q_num_heads" : "kv_num_heads"));
}

/// A mask that is too short hides the keys past its end.
void add_given_mask(Expansion& e, Scores& scores, const Heads& key) {
  const int64_t keys = key.tokens;
  const DataType type = e.info(kQueries).type, own = e.info(kMask).type;
  const Integers shape = e.extents(kMask, {1, 2, 3, 4});
  const TensorId hidden = e.constant(-HUGE_VALL, type);
  TensorId mask = e.input(kMask);
  if (own == DataType::kBool) {
    mask = e.add("Where", {mask, e.constant(0, type), hidden});
  } else if (own != type) {
    mask = e.cast(mask, type);
  }
  if (e.rewrite.leaves_sizes_open) {
    if (shape.back() < keys) conflict("its mask is shorter than its keys");
    // At any size where it would be, this is impossible, and so no result is wrong.
    const TensorId others = e.list(Integers(shape.size() - 1, 0));
    mask = e.add("Reshape", {mask, e.concat({others, e.unsqueeze(token_count(e, key), {0})}, 0)});
  } else if (shape.back() < keys) {
    Integers pads(2 * shape.size());
    pads.back() = keys - shape.back();
    mask = e.add("Pad", {mask, e.list(pads), hidden});
  }
  scores.add(mask);
}

void add_attention_masks(Expansion& e, Scores& scores, const Heads& query, const Heads& key) {
  const Node& node = e.node;
  if (e.has(kMask)) add_given_mask(e, scores, key);
  TensorId first = e.has(kPastKeys) ? token_count(e, input_heads(e, kPastKeys)) : e.constant(0);
  if (e.has(kKeyCounts)) {
    e.lacks({kPastKeys});
    const TensorId counts = for_each_sample(e, e.input(kKeyCounts));
    scores.hide(scores.keys_that_are("Less", counts));
    first = e.add("Sub", {counts, token_count(e, query)});
  }
  scores.keep_window(first, node.integer("left_window_size", -1),
                     node.integer("is_causal", 0) != 0 ? 0 : node.integer("right_window_size", -1));
}

DataType softmax_type(const Expansion& e) {
  const int64_t stated = e.node.integer("softmax_precision", 0);
  const DataType type = stated == 0 ? e.info(kQueries).type : static_cast<DataType>(stated);
  if (!is_float(type)) conflict("its softmax_precision is no type of float");
  // Its result is rounded to the queries' type at once, and no kernel has float64.
  return stated != 0 && type == DataType::kDouble ? DataType::kFloat : type;
}

}  // namespace

TensorId spell_attention(Expansion& e) {
  const Node& node = e.node;
  const DataType type = e.info(kQueries).type;
  const Heads query = attention_operand(e, kQueries);
  Heads key = attention_operand(e, kKeys), value = attention_operand(e, kValues);
  if (e.has(kPastKeys) || e.has(kPastValues)) {
    key = after_past(e, input_heads(e, kPastKeys), key);
    value = after_past(e, input_heads(e, kPastValues), value);
  }
  e.give(1, key.tensor);
  e.give(2, value.tensor);
  if (e.info(kValues).type != type) value.tensor = e.cast(value.tensor, type);

  Scores scores(e, query, key, type, false);
  std::vector stages{scores.tensor};
  scores.cap(node.real("softcap", 0));
  stages.push_back(scores.tensor);
  add_attention_masks(e, scores, query, key);
  stages.push_back(scores.tensor);
  scores.normalise(softmax_type(e), stages[2] != stages[1]);
  stages.push_back(scores.tensor);
  e.give(3, stages.at(node.integer("qk_matmul_output_mode", 0)));

  const Heads result = scores.weigh(value);
  return e.extents(kQueries).size() == 4 ? result.tensor : join_heads(e, result);
}

}  // namespace hone
