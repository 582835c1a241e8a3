// A layer's input and weights: their tensors, extents and types.
#include <algorithm>

#include "graph/fusion/trace.h"
#include "graph/shapes/call.h"
#include "graph/shapes/window.h"

namespace hone {
namespace {

struct TracedOperands {
  Trace input, weights;
};

bool is_image_order(std::string_view order) { return layout_of(order).has_value(); }

/// Whether the leading axes are in their first order, with the matrix last.
bool is_matrix_order(std::string_view order) {
  for (size_t axis = 0; axis + 2 < order.size(); ++axis) {
    if (order[axis] != static_cast<char>('A' + axis)) return false;
  }
  return true;
}

std::string matrix_order(size_t rank, std::string_view matrix) {
  if (rank == 1) return "k";
  std::string order;
  for (size_t axis = 0; axis + 2 < rank; ++axis) order += static_cast<char>('A' + axis);
  return order.append(matrix);
}

TracedOperands trace_operands(const FusionContext& context, const Draft& draft, bool dequantise) {
  const Node& node = context.graph.nodes[draft.node];
  const TensorId input = node.input(0), weights = node.input(draft.op->weights);
  const size_t input_rank = context.info(input).shape->size();
  const size_t weights_rank = context.info(weights).shape->size();
  TraceRules rules{.through_dequantiser = dequantise, .accepts = is_matrix_order};
  if (draft.op->kind != LayerKind::kConv) {
    const bool gemm = draft.op->kind == LayerKind::kGemm;
    const bool km = gemm && node.integer("transA", 0) != 0,
               nk = gemm && node.integer("transB", 0) != 0;
    return {trace_operand(context, input,
                          matrix_order(gemm && node.opset < 29 ? 2 : input_rank, km ? "km" : "mk"),
                          rules),
            trace_operand(context, weights, matrix_order(weights_rank, nk ? "nk" : "kn"), rules)};
  }
  const bool transposed = node.op == "ConvTranspose", flat = input_rank == 3;
  rules.accepts = nullptr;
  Trace filter = trace_operand(context, weights,
                               std::string(transposed ? "ck" : "kc") + (flat ? "s" : "rs"), rules);
  rules.accepts = is_image_order;
  rules.through_pads = node.op == "Conv";
  return {trace_operand(context, input, flat ? "ncw" : "nchw", rules), std::move(filter)};
}

std::optional<ElementType> byte_type(DataType type) {
  if (type == DataType::kInt8 || type == DataType::kInt4) return ElementType::kI8;
  if (type == DataType::kUint8 || type == DataType::kUint4) return ElementType::kU8;
  return std::nullopt;
}

bool fits_int8(const FusionContext& context, const Draft& draft, const TracedOperands& operands) {
  const char channel = draft.op->kind == LayerKind::kConv ? 'k' : 'n';
  const auto fits = [&](const Trace& trace, char axis) {
    return trace.dequantiser != nullptr && byte_type(context.info(trace.tensor).type) &&
           (trace.scale_axis == 0 || trace.scale_axis == axis);
  };
  return fits(operands.input, 0) && fits(operands.weights, channel);
}

Precision float_precision(DataType type, std::optional<Precision> asked) {
  if (asked) return *asked;
  if (type == DataType::kFloat16) return Precision::kFp16;
  if (type == DataType::kBfloat16) return Precision::kBf16;
  if (type == DataType::kFloat || type == DataType::kUnknown) return Precision::kFp32;
  throw SkipLayer(
      fmt::format("it computes in {}, which no kernel does; pass --precision fp32 to "
                  "tune it in floats",
                  type == DataType::kDouble ? "float64" : "wide integers"));
}

void set_conv_shape(const FusionContext& context, const Trace& input, Draft& draft) {
  const Node& node = context.graph.nodes[draft.node];
  const Shape& x = *context.info(node.input(0)).shape;
  const Shape& w = *context.info(node.input(draft.op->weights)).shape;
  Window window = convolution_window(node, x, w);
  if (window.size() == 1) window.insert(window.begin(), {.input = 1, .filter = 1});
  const bool transposed = node.op == "ConvTranspose";
  ConvShape& conv = draft.conv;
  conv = {.n = *x[0],
          .h = *window[0].input - input.pad[0] - input.pad[2],
          .w = *window[1].input - input.pad[1] - input.pad[3],
          .c = *x[1],
          .r = *window[0].filter,
          .s = *window[1].filter,
          .groups = node.integer("group", 1),
          .input_layout = context.layout,
          .output_layout = context.layout,
          .transposed = transposed};
  conv.k = *(transposed ? w[1] * conv.groups : w[0]);
  for (size_t axis = 0; axis < 2; ++axis) {
    conv.stride[axis] = window[axis].stride;
    conv.dilation[axis] = window[axis].dilation;
    conv.pad[axis] = *(window[axis].pad_before + input.pad[axis]);
    conv.pad[axis + 2] = *(window[axis].pad_after + input.pad[axis + 2]);
    conv.output_pad[axis] = *window[axis].output_pad;
  }
}

/// Chooses `batch` and the broadcasts for operands with these leading axes.
void set_dense_batch(Shape inputs, Shape weights, Draft& draft) {
  DenseShape& dense = draft.dense;
  const Shape all = broadcast(inputs, weights);
  inputs = joined(Shape(all.size() - inputs.size(), 1), inputs);
  weights = joined(Shape(all.size() - weights.size(), 1), weights);
  // Matrices that lie one after another and meet the same weights are one taller matrix.
  size_t rank = all.size();
  for (; !dense.input_km && rank > 0 && weights[rank - 1] == 1; --rank) {
    dense.m = *(all[rank - 1] * dense.m);
  }
  dense.batch = *product(part(all, 0, rank));
  const Dim input_count = product(part(inputs, 0, rank)), weights_count = product(weights);
  dense.input_broadcast = input_count == 1 && dense.batch != 1;
  dense.weights_broadcast = weights_count == 1 && dense.batch != 1;
  if ((input_count != 1 && input_count != dense.batch) ||
      (weights_count != 1 && weights_count != dense.batch)) {
    draft.notices.emplace_back(
        "an operand is broadcast over only some batch axes; the kernel takes it expanded");
  }
}

void set_dense_shape(const FusionContext& context, const TracedOperands& operands, Draft& draft) {
  Shape a = *context.info(operands.input.tensor).shape;
  const Shape& b = *context.info(operands.weights.tensor).shape;
  if (a.size() > operands.input.order.size()) a = {a[0], product(part(a, 1, a.size()))};
  const auto extent = [](const Shape& shape, const Trace& trace, char letter) {
    const size_t axis = trace.order.find(letter);
    return axis == std::string::npos ? 1 : *shape.at(axis);
  };
  draft.dense = {
      .m = extent(a, operands.input, 'm'),
      .n = extent(b, operands.weights, 'n'),
      .k = extent(a, operands.input, 'k'),
      .input_km = operands.input.order.ends_with('m'),
      // Constant weights are packed anyway, so both orders share one workload.
      .weights_kn = operands.weights.order.ends_with('n') && !draft.fields.constant_weights};
  const auto leading = [](const Shape& shape) {
    return part(shape, 0, shape.size() > 2 ? shape.size() - 2 : 0);
  };
  set_dense_batch(leading(a), leading(b), draft);
}

/// Fills in the operand, and returns whether its zero point may be other than 0.
bool bind(const FusionContext& context, const Trace& trace, QuantisationSlots slots,
          BoundTensor& operand, Draft& draft) {
  const Node& holder = trace.dequantiser ? *trace.dequantiser : context.graph.nodes[draft.node];
  if (trace.dequantiser != nullptr) slots = {1, 2};
  operand = {.tensor = context.graph.tensor_name(trace.tensor),
             .order = trace.order,
             .scale = context.graph.tensor_name(holder.input(slots.scale)),
             .zero_point = context.graph.tensor_name(holder.input(slots.zero_point))};
  if (draft.op->kind != LayerKind::kConv && operand.order.size() > 2) {
    operand.order = "b" + operand.order.substr(operand.order.size() - 2);
  }
  // A node that others read too still has to run, though the kernel starts before it.
  NodeId reader = draft.node;
  for (const NodeId id : trace.passed) {
    const TensorId result = context.graph.nodes[id].output(0);
    const bool read_once = std::ranges::count(context.graph.nodes[reader].inputs, result) == 1;
    if (context.only_reader(result) != reader || !read_once || !context.is_free(id, draft.node))
      break;
    draft.absorbed.insert(draft.absorbed.begin(), id);
    reader = id;
  }
  return context.may_be_nonzero(holder.input(slots.zero_point));
}

void set_int8_types(const FusionContext& context, Draft& draft) {
  const DataType weights = context.info(draft.weights).type, input = context.info(draft.input).type;
  if (!byte_type(input) || !byte_type(weights)) {
    throw SkipLayer(
        "its operands are not 8-bit integers; pass --precision to tune it in another type");
  }
  const Node& node = context.graph.nodes[draft.node];
  for (const size_t slot : {draft.op->input_slots.scale, draft.op->input_slots.zero_point}) {
    if (context.info(node.input(slot)).has_shape() && !context.is_single_value(node.input(slot))) {
      throw SkipLayer("its input has a scale or zero point for each row; quantise it per tensor");
    }
  }
  draft.fields.input_type = *byte_type(input);
  draft.fields.weights_type = *byte_type(weights);
  if (weights >= DataType::kUint4 || input >= DataType::kUint4) {
    draft.notices.emplace_back("4-bit operands are tuned as 8-bit ones, and must be widened");
  }
}

}  // namespace

void bind_operands(const FusionContext& context, std::optional<Precision> asked, Draft& draft) {
  const Node& node = context.graph.nodes[draft.node];
  TracedOperands operands = trace_operands(context, draft, !draft.op->integer);
  draft.model_is_quantised = draft.op->integer || fits_int8(context, draft, operands);
  draft.quantised =
      draft.model_is_quantised && asked.value_or(Precision::kInt8) == Precision::kInt8;
  if (!draft.model_is_quantised && !asked && operands.weights.dequantiser != nullptr) {
    draft.notices.emplace_back(
        "the weights are quantised, but int8 needs an 8-bit input with one scale and 8-bit weights "
        "with one for each output channel at most; tuned in floats");
  }
  if (!draft.quantised) operands = trace_operands(context, draft, false);
  draft.input = operands.input.tensor;
  draft.weights = operands.weights.tensor;

  LinearFields& fields = draft.fields;
  const DataType type = context.info(node.input(0)).type;
  fields.set_precision(draft.quantised ? Precision::kInt8 : float_precision(type, asked));
  draft.speed_estimate = fields.precision == Precision::kInt8 && !draft.quantised;
  fields.constant_weights = context.info(draft.weights).is_foldable();
  TaskNode& binding = draft.binding;
  const ZeroPoints zero_points{
      .input = bind(context, operands.input, draft.op->input_slots, binding.input, draft),
      .weights = bind(context, operands.weights, draft.op->weights_slots, binding.weights, draft)};
  if (draft.quantised) {
    set_int8_types(context, draft);
    fields.zero_points = zero_points;
    for (const BoundTensor* operand : {&binding.input, &binding.weights}) {
      if (!operand->scale.empty()) binding.sum_scale.push_back({FoldOp::kMultiply, operand->scale});
    }
  }
  if (draft.op->kind == LayerKind::kConv) {
    set_conv_shape(context, operands.input, draft);
  } else {
    set_dense_shape(context, operands, draft);
  }
}

}  // namespace hone
