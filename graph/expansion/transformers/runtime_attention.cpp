// ONNX Runtime's Attention and MultiHeadAttention.
#include "graph/expansion/transformers/heads.h"
#include "graph/expansion/transformers/spellings.h"

namespace hone {
namespace {

constexpr size_t kBiasOfScoresSlot = 5;

struct AttentionInputs {
  Heads query, key, value;
};

/// For each sample: a flag for each key, or for each query and key; or how many keys count, perhaps
/// followed by the first that does.
TensorId visible_keys(Expansion& e, Scores& scores, size_t slot) {
  const Integers shape = e.extents(slot, {1, 2, 3});
  const TensorId mask = e.input(slot);
  if (shape.size() > 1) {
    const TensorId flags = e.add("Greater", {mask, e.constant(0, e.info(slot).type)});
    return e.unsqueeze(flags, shape.size() == 2 ? Integers{1, 2} : Integers{1});
  }
  const int64_t batch = e.extents(0).front();
  const bool has_two = shape[0] != batch;
  if (has_two && shape[0] - batch != batch) {
    conflict("its mask lists {} numbers for {} samples, where Hone takes one or two for each",
             shape[0], batch);
  }
  // At any size where it lists more or fewer for each this is impossible, and so no result is
  // wrong.
  const TensorId samples = e.unsqueeze(e.extent(e.input(0), 0, batch), {0});
  const TensorId lists =
      e.add("Reshape", {mask, e.concat({e.list({has_two ? 2 : 1}), samples}, 0)});
  const auto bound = [&](int64_t list) { return for_each_sample(e, e.pick(lists, 0, list)); };
  if (!has_two) return scores.keys_that_are("Less", bound(0));
  return e.add("And", {scores.keys_that_are("Less", bound(0)),
                       scores.keys_that_are("GreaterOrEqual", bound(1))});
}

TensorId attend_with_filter(Expansion& e, const AttentionInputs& inputs, size_t mask_slot) {
  const auto& [query, key, value] = inputs;
  const DataType type = e.info(0).type;
  Scores scores(e, query, key, type, true);
  if (e.has(kBiasOfScoresSlot)) scores.add(e.input(kBiasOfScoresSlot));
  if (e.has(mask_slot)) {
    scores.hide(visible_keys(e, scores, mask_slot), e.node.real("mask_filter_value", -10000));
  }
  if (e.node.integer("unidirectional", 0) != 0) {
    scores.keep_window(e.add("Sub", {token_count(e, key), token_count(e, query)}), -1, 0);
  }
  scores.normalise(type, false);
  return join_heads(e, scores.weigh(value));
}

/// The operands of a MultiHeadAttention, with their parts of its bias.
class BiasedOperands {
 public:
  explicit BiasedOperands(Expansion& e) : e_(e), heads_(e.count("num_heads")) {}

  /// Of [batch][token][head and column]. One with the heads apart has its bias already.
  Heads whole(size_t slot) {
    const Integers shape = e_.extents(slot, {3, 4});
    if (shape.size() == 4) return input_heads(e_, slot);
    return biased(e_.input(slot), shape);
  }

  /// Of [batch][token][head][operand][column].
  Heads packed(size_t slot, int64_t operand) {
    const Integers shape = e_.extents(slot, {5});
    for (const size_t axis : {2, 4}) e_.assume(e_.input(slot), axis, shape[axis]);
    const int64_t width = *(Dim(shape[2]) * shape[4]);
    const TensorId own = e_.pick(e_.input(slot), 3, operand);
    return biased(e_.reshape(own, {0, 0, width}), {shape[0], shape[1], width});
  }

 private:
  static constexpr size_t kBiasSlot = 3;

  Heads biased(TensorId x, const Integers& shape) {
    const int64_t first = std::exchange(next_bias_, *(Dim(next_bias_) + shape[2]));
    if (e_.has(kBiasSlot)) {
      x = e_.add("Add", {x, e_.slice(e_.input(kBiasSlot), 0, first, next_bias_)});
    }
    return split_heads(e_, x, shape, heads_);
  }

  Expansion& e_;
  int64_t heads_, next_bias_ = 0;
};

AttentionInputs multi_head_inputs(Expansion& e) {
  BiasedOperands operands(e);
  if (e.extents(0, {3, 5}).size() == 5) {
    e.lacks({1, 2});
    return {operands.packed(0, 0), operands.packed(0, 1), operands.packed(0, 2)};
  }
  if (e.has(2)) return {operands.whole(0), operands.whole(1), operands.whole(2)};
  return {operands.whole(0), operands.packed(1, 0), operands.packed(1, 1)};
}

void require_key_for_each_query(Expansion& e, AttentionInputs& inputs) {
  Heads& key = inputs.key;
  if (key.tokens != inputs.query.tokens) {
    conflict("it is unidirectional, with {} queries and {} keys", inputs.query.tokens, key.tokens);
  }
  if (!e.rewrite.leaves_sizes_open) return;
  // At any size where they differ this is impossible, and so no result is wrong.
  const TensorId queries = e.unsqueeze(token_count(e, inputs.query), {0});
  key.tensor = e.add("Reshape", {key.tensor, e.concat({e.list({0, 0}), queries, e.list({0})}, 0)});
}

}  // namespace

TensorId spell_projected_attention(Expansion& e) {
  constexpr size_t kBiasSlot = 2, kMaskSlot = 3, kPastSlot = 4;
  const Node& node = e.node;
  const Integers x = e.extents(0, {3});
  const int64_t width = e.extents(1, {2})[1];
  Integers widths = node.integers("qkv_hidden_sizes");
  if (widths.empty()) widths.assign(3, size_of_part(width, 3));
  if (widths.size() != 3 || Dim(widths[0]) + widths[1] + widths[2] != width) {
    conflict("its qkv_hidden_sizes do not add up to its weights' {} columns", width);
  }
  TensorId all = e.add("MatMul", {e.input(0), e.input(1)});
  if (e.has(kBiasSlot)) all = e.add("Add", {all, e.input(kBiasSlot)});
  int64_t end = 0;
  const auto next = [&](int64_t own) {
    const int64_t first = std::exchange(end, *(Dim(end) + own));
    return split_heads(e, e.slice(all, 2, first, end), {x[0], x[1], own}, e.count("num_heads"));
  };
  AttentionInputs inputs{next(widths[0]), next(widths[1]), next(widths[2])};
  if (e.has(kPastSlot)) {
    const auto past = [&](int64_t which) {
      return Heads{.tensor = e.pick(e.input(kPastSlot), 0, which),
                   .tokens = e.extents(kPastSlot, {5})[3]};
    };
    inputs.key = after_past(e, past(0), inputs.key);
    inputs.value = after_past(e, past(1), inputs.value);
  }
  if (node.output(1) != kAbsent) {
    e.give(1, e.concat({e.unsqueeze(inputs.key.tensor, {0}), e.unsqueeze(inputs.value.tensor, {0})},
                       0));
  }
  return attend_with_filter(e, inputs, kMaskSlot);
}

TensorId spell_multi_head_attention(Expansion& e) {
  constexpr size_t kMaskSlot = 4, kPastKeySlot = 6, kPastValueSlot = 7;
  AttentionInputs inputs = multi_head_inputs(e);
  if (e.node.integer("unidirectional", 0) != 0) require_key_for_each_query(e, inputs);
  if (e.has(kPastKeySlot) || e.has(kPastValueSlot)) {
    inputs.key = after_past(e, input_heads(e, kPastKeySlot), inputs.key);
    inputs.value = after_past(e, input_heads(e, kPastValueSlot), inputs.value);
  }
  e.give(1, inputs.key.tensor);
  e.give(2, inputs.value.tensor);
  return attend_with_filter(e, inputs, kMaskSlot);
}

}  // namespace hone
