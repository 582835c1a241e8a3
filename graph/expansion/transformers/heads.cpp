#include "graph/expansion/transformers/heads.h"

#include "graph/model/element_types.h"

namespace hone {

int64_t size_of_part(int64_t whole, int64_t parts) {
  if (parts < 1 || whole < 1 || whole % parts != 0) {
    conflict("an extent of {} does not divide into {} equal parts", whole, parts);
  }
  return whole / parts;
}

Heads split_heads(Expansion& e, TensorId x, const Integers& shape, int64_t count) {
  const int64_t columns = size_of_part(shape[2], count);
  e.assume(x, 2, shape[2]);
  return {e.transpose(e.reshape(x, {0, 0, count, columns}), {0, 2, 1, 3}), count, shape[1],
          columns};
}

TensorId join_heads(Expansion& e, const Heads& heads) {
  return e.reshape(e.transpose(heads.tensor, {0, 2, 1, 3}),
                   {0, 0, *(Dim(heads.count) * heads.columns)});
}

Heads input_heads(Expansion& e, size_t slot) {
  const Integers shape = e.extents(slot, {4});
  for (const size_t axis : {1, 3}) e.assume(e.input(slot), axis, shape[axis]);
  return {e.input(slot), shape[1], shape[2], shape[3]};
}

Heads after_past(Expansion& e, const Heads& past, Heads present) {
  if (past.tokens == 0) return present;
  present.tensor = e.concat({past.tensor, present.tensor}, 2);
  present.tokens = *(Dim(past.tokens) + present.tokens);
  return present;
}

TensorId token_count(Expansion& e, const Heads& heads) {
  return e.extent(heads.tensor, 2, heads.tokens);
}

TensorId for_each_sample(Expansion& e, TensorId values) {
  return e.reshape(e.cast(values, DataType::kInt64), {-1, 1, 1, 1});
}

Heads rotated(Expansion& e, Heads x, TensorId cos, TensorId sin, int64_t pairs, bool interleaved) {
  if (pairs < 1 || pairs > x.columns / 2) {
    conflict("it rotates {} pairs in heads of {}", pairs, x.columns);
  }
  const int64_t step = interleaved ? 2 : 1, end = 2 * pairs;
  const TensorId first = e.slice(x.tensor, 3, 0, interleaved ? end : pairs, step);
  const TensorId second = e.slice(x.tensor, 3, interleaved ? 1 : pairs, end, step);
  const auto times = [&](TensorId half, TensorId factor) { return e.add("Mul", {half, factor}); };
  std::vector parts{e.add("Sub", {times(first, cos), times(second, sin)}),
                    e.add("Add", {times(first, sin), times(second, cos)})};
  if (interleaved) {
    for (TensorId& part : parts) part = e.unsqueeze(part, {4});
    parts = {e.reshape(e.concat(parts, 4), {0, 0, 0, end})};
  }
  if (end < x.columns) parts.push_back(e.slice(x.tensor, 3, end, x.columns));
  x.tensor = parts.size() == 1 ? parts[0] : e.concat(parts, 3);
  return x;
}

Scores::Scores(Expansion& e, const Heads& query, const Heads& key, DataType type,
               bool zero_is_default)
    : e_(e), query_(query), key_(key), type_(type) {
  if (!is_float(type)) conflict("its queries are {}, and not floats", type_name(type));
  Scalar scale = e.node.real("scale", 0);
  if (scale == 0 && (zero_is_default || e.node.find("scale") == nullptr)) {
    scale = 1 / std::sqrt(static_cast<Scalar>(query.columns));
  }
  const TensorId scaled = e.add("Mul", {query.tensor, e.factor(scale, type)});
  tensor = e.add("MatMul", {scaled, e.transpose(repeated(key), {0, 1, 3, 2})});
}

TensorId Scores::repeated(const Heads& heads) {
  const int64_t group = size_of_part(query_.count, heads.count);
  if (group == 1) return heads.tensor;
  const TensorId copies =
      e_.add("Expand", {e_.unsqueeze(heads.tensor, {2}), e_.list({1, 1, group, 1, 1})});
  const int64_t tokens = e_.rewrite.leaves_sizes_open ? -1 : heads.tokens;
  return e_.reshape(copies, {0, query_.count, tokens, heads.columns});
}

void Scores::cap(float limit) {
  if (limit == 0) return;
  const TensorId bound = e_.constant(limit, type_);
  tensor = e_.add("Mul", {e_.add("Tanh", {e_.add("Div", {tensor, bound})}), bound});
}

void Scores::add(TensorId bias) { tensor = e_.add("Add", {tensor, bias}); }

void Scores::hide(TensorId visible, Scalar fill) {
  add(e_.add("Where", {visible, e_.constant(0, type_), e_.constant(fill, type_)}));
}

TensorId Scores::keys_that_are(std::string_view comparison, TensorId bound) {
  return e_.add(comparison, {e_.positions(key_.tensor, 2, key_.tokens), bound});
}

void Scores::keep_window(TensorId first, int64_t reach_back, int64_t reach_ahead) {
  const auto moved = [&](int64_t distance) {
    const TensorId rows = e_.unsqueeze(e_.positions(query_.tensor, 2, query_.tokens), {1});
    return e_.add("Add", {e_.add("Add", {rows, first}), e_.constant(distance)});
  };
  if (reach_ahead >= 0)
    hide(keys_that_are("LessOrEqual", moved(std::min(reach_ahead, kMaxExtent))));
  if (reach_back >= 0) {
    hide(keys_that_are("GreaterOrEqual", moved(-std::min(reach_back, kMaxExtent))));
  }
}

void Scores::normalise(DataType precision, bool guarded) {
  const TensorId logits = precision == type_ ? tensor : e_.cast(tensor, precision);
  tensor = e_.add("Softmax", {logits});
  if (guarded) {
    const TensorId greatest = e_.add("ReduceMax", {logits, e_.list({-1})});
    const TensorId is_hidden = e_.add("Equal", {greatest, e_.constant(-HUGE_VALL, precision)});
    tensor = e_.add("Where", {is_hidden, e_.constant(0, precision), tensor});
  }
  if (precision != type_) tensor = e_.cast(tensor, type_);
}

Heads Scores::weigh(const Heads& value) {
  return {e_.add("MatMul", {tensor, repeated(value)}), query_.count, query_.tokens, value.columns};
}

}  // namespace hone
