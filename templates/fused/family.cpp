#include "templates/fused/family.h"

#include <fmt/format.h>

namespace hone {

void add_first_layer(const TwoLayers& op, KernelSpec& spec) {
  spec.more_buffers = {{"const Weight* first_weights", TwoLayers::kFirstWeights},
                       {"const float* first_bias", TwoLayers::kFirstBias},
                       {"const float* first_scale", TwoLayers::kFirstScale}};
  spec.prelude = fmt::format(
      "\nnamespace first {{\n{}{}{}}}  // namespace first\n", epilogue_constants(op.first.epilogue),
      kernel_file("device/activations.cuh"), kernel_file("fused/first_layer.cuh"));
}

}  // namespace hone
