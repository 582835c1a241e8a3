#include "ops/attention/attention.h"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

namespace hone {

OperatorType Attention::type() {
  const auto read = [](FieldReader& reader) -> Workload {
    return Attention(read_attention_fields(reader));
  };
  return {"attention", read, &reference_code()};
}

Attention::Attention(const AttentionFields& given) : AttentionFields(canonical(given)) {}

int64_t Attention::visible_pairs() const {
  if (!causal) return queries * keys;
  const int64_t seeing = std::min(queries, keys);
  return seeing * keys - seeing * (seeing - 1) / 2;
}

std::string Attention::summary() const {
  return fmt::format("{}x{} heads of {}, {}x{}{}{} {}", batch, heads, head_size, queries, keys,
                     causal ? " causal" : "", additive ? " masked" : "", to_text(precision));
}

Signature Attention::signature() const {
  Signature result;
  const auto add = [&](const HeadLayout& layout, Buffer buffer, const char* name) {
    Parameter& parameter = result.parameters.emplace_back(layout.parameter());
    parameter.buffer = buffer;
    parameter.name = name;
    parameter.role = buffer == kOutput ? ParameterRole::kOutput : ParameterRole::kInput;
    parameter.type = buffer == kMask ? ElementType::kF32 : element_type();
  };
  add(query_layout(), kQuery, "query");
  add(key_layout(), kKey, "key");
  add(value_layout(), kValue, "value");
  if (additive) add(mask_layout(), kMask, "mask");
  add(output_layout(), kOutput, "output");
  return result;
}

Workload Attention::in_precision(Precision value) const {
  AttentionFields changed = fields();
  changed.precision = value;
  return Attention(changed);
}

Workload Attention::resized(std::span<const int64_t> values) const {
  AttentionFields other = fields();
  other.batch = values[0];
  other.queries = values[1];
  other.keys = values[2];
  const auto strides = [](const HeadLayout& own, const HeadLayout& wanted) {
    const auto [image, head, token] = own.strides_at(wanted.batch, wanted.tokens, wanted.columns);
    return HeadStrides{image.top(), head.top(), token.top()};
  };
  other.query_strides = strides(query_layout(), other.query_layout());
  other.key_strides = strides(key_layout(), other.key_layout());
  other.value_strides = strides(value_layout(), other.value_layout());
  other.output_strides = strides(output_layout(), other.output_layout());
  other.mask_strides = strides(mask_layout(), other.mask_layout());
  return Attention(other);
}

int64_t Attention::flops() const {
  return 2 * batch * heads * visible_pairs() * (head_size + value_size);
}

/// The first three are those of the product of queries and keys, as a dense layer would give them.
Operator::Features Attention::features() const {
  return {batch * heads * queries, keys, head_size, value_size, queries, group(), causal, additive};
}

double Attention::distance(const Operator& other) const {
  const auto* that = dynamic_cast<const Attention*>(&other);
  if (that == nullptr) return std::numeric_limits<double>::infinity();
  double sum = octaves_apart(batch * heads, that->batch * that->heads) +
               octaves_apart(queries, that->queries) + octaves_apart(keys, that->keys) +
               octaves_apart(head_size, that->head_size) +
               octaves_apart(value_size, that->value_size) +
               0.5 * octaves_apart(group(), that->group());
  if (causal != that->causal) sum += 1;
  if (additive != that->additive) sum += 0.5;
  if (precision != that->precision) {
    sum += element_bytes(element_type()) + element_bytes(that->element_type()) == 4 ? 0.1 : 3;
  }
  return sum == 0 && fields() != that->fields() ? 0.1 : sum;
}

}  // namespace hone
