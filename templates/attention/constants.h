// What the kernels of attention, on any device, are told of their workload.
#pragma once

#include "ops/attention/attention.h"
#include "templates/support/sizes.h"

namespace hone {

/// The extents and strides that may follow the sizes of a ranged workload.
struct AttentionSizes {
  explicit AttentionSizes(Workload attention);

  const Attention& op() const { return *workload.as<Attention>(); }

  Workload workload;
  SizeFormula batch, queries, keys;
  /// Of the batch, the head and the token.
  std::array<SizeFormula, 3> query_strides, key_strides, value_strides, mask_strides,
      output_strides;
};

/// Its sizes, masks, scale and strides. They need the type `i64`.
std::string attention_constants(const AttentionSizes& at, KernelSizes& sizes);

/// The queries, keys, values, mask and output.
std::vector<Argument> attention_arguments();

}  // namespace hone
