// RotaryEmbedding, as ONNX has it and as ONNX Runtime does.
#include "graph/expansion/transformers/heads.h"
#include "graph/expansion/transformers/spellings.h"

namespace hone {
namespace {

/// The cosines are in the slot before the sines. With no positions, they are [batch][token][pair].
TensorId rotate_input(Expansion& e, int64_t heads, size_t cos_slot, TensorId positions) {
  const Integers shape = e.extents(0, {3, 4});
  const Heads x = shape.size() == 4 ? input_heads(e, 0) : split_heads(e, e.input(0), shape, heads);
  const int64_t stated = e.node.integer("rotary_embedding_dim", 0);
  const int64_t pairs = (stated == 0 ? x.columns : stated) / 2;
  const auto angles = [&](size_t slot) {
    const Integers own = e.extents(slot, {positions == kAbsent ? size_t{3} : size_t{2}});
    if (own.back() < pairs) conflict("it has {} angles for {} pairs", own.back(), pairs);
    TensorId table = e.input(slot);
    e.assume(table, own.size() - 1, own.back());
    if (own.back() > pairs) table = e.slice(table, -1, 0, pairs);
    if (positions != kAbsent) table = e.add("Gather", {table, positions});
    return e.unsqueeze(table, {1});
  };
  const Heads result = rotated(e, x, angles(cos_slot), angles(cos_slot + 1), pairs,
                               e.node.integer("interleaved", 0) != 0);
  return shape.size() == 4 ? result.tensor : join_heads(e, result);
}

}  // namespace

TensorId spell_rotary_embedding(Expansion& e) {
  if (e.has(3)) e.extents(3, {2});
  return rotate_input(e, e.node.integer("num_heads", 0), 1, e.node.input(3));
}

TensorId spell_runtime_rotary_embedding(Expansion& e) {
  const Node& node = e.node;
  if (node.real("scale", 1) != 1) conflict("Hone does not take its scale");
  const Integers shape = e.extents(0, {3, 4});
  int64_t heads = node.integer("num_heads", 0);
  if (heads == 0 && shape.size() == 3) {
    heads = size_of_part(shape[2], *(Dim(2) * e.extents(2, {2})[1]));
  }
  TensorId positions = e.input(1);
  if (e.extents(1, {0, 1, 2}).size() < 2) {  // Only the first token's.
    const TensorId steps = e.positions(e.input(0), -2, shape[shape.size() - 2]);
    positions = e.add("Add", {e.reshape(positions, {1, 1}), steps});
  }
  return rotate_input(e, heads, 2, positions);
}

}  // namespace hone
