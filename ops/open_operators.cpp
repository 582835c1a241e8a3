#include "ops/open_operators.h"

#include <algorithm>

#include "ops/attention/attention.h"
#include "ops/conv2d/conv2d.h"
#include "ops/dense/dense.h"

namespace hone {
namespace {

class ConstantList {
 public:
  explicit ConstantList(Precision precision) {
    add("FP32", precision == Precision::kFp32).add("TF32", precision == Precision::kTf32);
    add("FP16", precision == Precision::kFp16).add("BF16", precision == Precision::kBf16);
    add("INT8", precision == Precision::kInt8);
  }

  ConstantList& add(std::string_view name, auto value) {
    items.push_back({name, static_cast<double>(value)});
    return *this;
  }
  void add_strides(const std::array<std::string_view, 3>& names, const HeadStrides& strides) {
    add(names[0], strides.batch).add(names[1], strides.head).add(names[2], strides.token);
  }

  std::vector<NamedConstant> items;
};

/// The flags of the steps add up to EPILOGUE_STEPS only for bias, residual and one activation, each
/// at most once and in that order.
ConstantList linear_constants(const Linear& layer) {
  ConstantList list(layer.precision);
  list.add("INPUT_PITCH", std::max(layer.input_pitch, layer.input_channels()));
  list.add("OUTPUT_PITCH", std::max(layer.output_pitch, layer.output_channels()));
  list.add("OUTPUT_BYTES", element_bytes(layer.output_type));
  const EpilogueSteps& steps = layer.epilogue;
  size_t next = 0;
  const auto take = [&](StepKind kind) {
    const bool is_next = next < steps.size() && steps[next].kind == kind;
    next += is_next ? 1 : 0;
    return is_next;
  };
  list.add("EPILOGUE_STEPS", steps.size()).add("BIAS", take(StepKind::kBias));
  list.add("RESIDUAL", take(StepKind::kResidual));
  const bool relu = take(StepKind::kRelu), leaky = !relu && take(StepKind::kLeakyRelu);
  return list.add("RELU", relu)
      .add("LEAKY_RELU", leaky)
      .add("SLOPE", leaky ? steps[next - 1].a : 0);
}

std::vector<NamedConstant> conv2d_constants(const Workload& workload) {
  const Conv2d& layer = *workload.as<Conv2d>();
  const ConvShape& shape = layer.shape;
  ConstantList list = linear_constants(layer);
  list.add("N", shape.n).add("H", shape.h).add("W", shape.w).add("C", shape.c);
  list.add("K", shape.k).add("R", shape.r).add("S", shape.s).add("GROUPS", shape.groups);
  list.add("OUT_H", shape.output_height()).add("OUT_W", shape.output_width());
  list.add("STRIDE_H", shape.stride[0]).add("STRIDE_W", shape.stride[1]);
  list.add("PAD_TOP", shape.pad[0]).add("PAD_LEFT", shape.pad[1]);
  list.add("DILATION_H", shape.dilation[0]).add("DILATION_W", shape.dilation[1]);
  list.add("INPUT_NCHW", shape.input_layout == Layout::kNchw);
  return list.add("OUTPUT_NCHW", shape.output_layout == Layout::kNchw).items;
}

std::vector<NamedConstant> dense_constants(const Workload& workload) {
  const Dense& layer = *workload.as<Dense>();
  const DenseShape& shape = layer.shape;
  ConstantList list = linear_constants(layer);
  list.add("BATCH", shape.batch).add("M", shape.m).add("N", shape.n).add("K", shape.k);
  list.add("INPUT_KM", shape.input_km).add("WEIGHTS_KN", shape.weights_kn);
  list.add("INPUT_BROADCAST", shape.input_broadcast);
  return list.add("WEIGHTS_BROADCAST", shape.weights_broadcast).items;
}

std::vector<NamedConstant> attention_constants(const Workload& workload) {
  const Attention& layer = *workload.as<Attention>();
  ConstantList list(layer.precision);
  list.add("BATCH", layer.batch).add("HEADS", layer.heads).add("KV_HEADS", layer.kv_heads);
  list.add("QUERIES", layer.queries).add("KEYS", layer.keys).add("HEAD_SIZE", layer.head_size);
  list.add("VALUE_SIZE", layer.value_size).add("SCALE", layer.scale).add("CAUSAL", layer.causal);
  list.add("MASK", layer.additive).add("HIDDEN_ROWS_NAN", layer.hidden_rows_nan);
  list.add_strides({"QUERY_BATCH", "QUERY_HEAD", "QUERY_TOKEN"}, layer.query_strides);
  list.add_strides({"KEY_BATCH", "KEY_HEAD", "KEY_TOKEN"}, layer.key_strides);
  list.add_strides({"VALUE_BATCH", "VALUE_HEAD", "VALUE_TOKEN"}, layer.value_strides);
  list.add_strides({"OUTPUT_BATCH", "OUTPUT_HEAD", "OUTPUT_TOKEN"}, layer.output_strides);
  list.add_strides({"MASK_BATCH", "MASK_HEAD", "MASK_TOKEN"}, layer.mask_strides);
  return list.items;
}

}  // namespace

std::vector<OpenOperator> open_operators() {
  const std::vector<std::string> usual{"input", "weights", "output"};
  const std::vector<std::string> others{"bias",      "scale",        "residual",
                                        "sum_scale", "weights_zero", "quantisation"};
  return {{"conv2d", "conv2d n=1 h=1 w=1 c=1 k=1 r=1 s=1", usual, others, conv2d_constants},
          {"dense", "dense m=1 n=1 k=1", usual, others, dense_constants},
          {"attention",
           "attention batch=1 heads=1 q=1 k=1 d=1",
           {"query", "key", "value", "output"},
           {"mask"},
           attention_constants}};
}

}  // namespace hone
