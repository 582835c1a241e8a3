#include "templates/attention/constants.h"

#include <fmt/format.h>

namespace hone {

AttentionSizes::AttentionSizes(Workload attention)
    : workload(std::move(attention)),
      batch(SizeFormula::size(workload, "batch", op().batch)),
      queries(SizeFormula::size(workload, "q", op().queries)),
      keys(SizeFormula::size(workload, "k", op().keys)),
      query_strides(op().query_layout().strides_at(batch, queries, op().head_size)),
      key_strides(op().key_layout().strides_at(batch, keys, op().head_size)),
      value_strides(op().value_layout().strides_at(batch, keys, op().value_size)),
      mask_strides(op().mask_layout().strides_at(batch, queries, keys)),
      output_strides(op().output_layout().strides_at(batch, queries, op().value_size)) {}

std::string attention_constants(const AttentionSizes& at, KernelSizes& sizes) {
  const Attention& op = at.op();
  std::string text = sizes.define_with_tops(
      "int", {{"BATCH", at.batch}, {"QUERIES", at.queries}, {"KEYS", at.keys}});
  text += fmt::format(
      "constexpr int HEADS = {}, KV_HEADS = {}, GROUP = {}, HEAD_SIZE = {}, VALUE_SIZE = {};\n"
      "constexpr int KEYS_FACTOR = {};  // It divides KEYS at every size.\n"
      "constexpr bool CAUSAL = {}, HAS_MASK = {}, HIDDEN_ROWS_NAN = {};\n"
      "constexpr float SCALE = {:.8e}f;\n"
      "// In elements, for the queries, keys, values, mask and output.\n",
      op.heads, op.kv_heads, op.group(), op.head_size, op.value_size,
      at.keys.varies() ? 1 : op.keys, op.causal, op.additive, op.hidden_rows_nan, op.scale);
  for (const auto& [letter, strides] : {std::pair{std::string("Q"), at.query_strides},
                                        {"K", at.key_strides},
                                        {"V", at.value_strides},
                                        {"M", at.mask_strides},
                                        {"O", at.output_strides}}) {
    text += sizes.define_with_tops("i64", {{letter + "_BATCH_STRIDE", strides[0]},
                                           {letter + "_HEAD_STRIDE", strides[1]},
                                           {letter + "_TOKEN_STRIDE", strides[2]}});
  }
  return text;
}

std::vector<Argument> attention_arguments() {
  return {Attention::kQuery, Attention::kKey, Attention::kValue, Attention::kMask,
          Attention::kOutput};
}

}  // namespace hone
