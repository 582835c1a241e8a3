#include "graph/fusion/wider/resampling.h"

#include <algorithm>
#include <cmath>

#include "graph/fusion/attention/views.h"
#include "graph/shapes/call.h"
#include "graph/shapes/window.h"

namespace hone {
namespace {

/// No tile holds a larger image whole.
constexpr int64_t kMostPooledPixels = 256;

std::optional<Pooling> pooling_of(const FusionContext& context, const Node& node) {
  const Shape& image = *context.info(node.input(0)).shape;
  if (node.op == "GlobalMaxPool" || is_global_mean(context, node)) {
    const std::array whole{*image[2], *image[3]};
    if (whole[0] * whole[1] > kMostPooledPixels || whole[0] * whole[1] == 1) return std::nullopt;
    return Pooling{.averages = node.op != "GlobalMaxPool", .window = whole, .stride = whole};
  }
  if (!node.is({"MaxPool", "AveragePool"})) return std::nullopt;
  const Integers filter = node.integers("kernel_shape");
  const Window window = sliding_window(node, {image[2], image[3]}, {filter.begin(), filter.end()});
  Pooling pooling{.averages = node.op == "AveragePool"};
  pooling.pads_with_zeros = pooling.averages && node.integer("count_include_pad", 0) != 0;
  for (size_t axis = 0; axis < 2; ++axis) {
    const WindowAxis& own = window[axis];
    pooling.window[axis] = *own.filter;
    pooling.stride[axis] = own.stride;
    pooling.pad[axis] = *own.pad_before;
    pooling.pad[axis + 2] =
        std::max<int64_t>(pooling.span(*own.output, axis) - *own.pad_before - *own.input, 0);
    const bool overhangs = pooling.pad[axis + 2] > *own.pad_after;
    if (own.dilation != 1 || (pooling.averages && overhangs)) return std::nullopt;
  }
  return pooling;
}

/// Moves a Pad into the pooling that follows it.
bool add_padding(const FusionContext& context, const Node& pad, Pooling& pooling) {
  const std::optional<Integers> pads = known_list(context.shaped, pad, "pads", 1);
  if (!pads || pads->size() != 8 || pad.input(3) != kAbsent || pooling.pad != Pooling{}.pad) {
    return false;
  }
  const std::optional<Scalar> value =
      pad.input(2) == kAbsent ? pad.real("value", 0) : context.info(pad.input(2)).uniform_value();
  const std::string_view mode = pad.text("mode", "constant");
  pooling.pads_with_zeros = mode == "constant" && value == 0;
  const bool is_left_out = mode == "edge" || (mode == "constant" && value == -HUGE_VAL);
  const Integers& all = *pads;
  pooling.pad = {all[2], all[3], all[6], all[7]};
  return all[0] == 0 && all[1] == 0 && all[4] == 0 && all[5] == 0 &&
         (pooling.pads_with_zeros || (is_left_out && !pooling.averages));
}

bool has_whole_scales(const FusionContext& context, const Node& node) {
  const auto is_whole = [](auto scale) { return scale == std::floor(scale); };
  if (const Attribute* scales = node.find("scales"))
    return std::ranges::all_of(scales->reals, is_whole);
  const TensorId scales = node.input(node.inputs.size() == 2 ? 1 : 2);
  if (scales == kAbsent) return node.input(3) != kAbsent;
  return context.info(scales).has_values() &&
         std::ranges::all_of(*context.info(scales).values, is_whole);
}

/// Whether each result is the pixel that it lies within, when the scales are whole numbers.
bool repeats_pixels(const Node& node) {
  if (!node.is({"Resize", "Upsample"}) || node.text("mode", "nearest") != "nearest") return false;
  if (node.op == "Upsample" || node.opset < 11) return true;
  const std::string_view origin = node.text("coordinate_transformation_mode", "half_pixel");
  const std::string_view rounding = node.text("nearest_mode", "round_prefer_floor");
  if (node.text("keep_aspect_ratio_policy", "stretch") != "stretch") return false;
  if (origin == "asymmetric") return rounding == "floor";
  return (origin == "half_pixel" || origin == "pytorch_half_pixel") &&
         rounding.starts_with("round");
}

std::optional<FoundResampling> find_upsampling(const FusionContext& context, NodeId id) {
  const Node& node = context.graph.nodes[id];
  const Shape &from = *context.info(node.input(0)).shape, &to = *context.info(node.output(0)).shape;
  if (!has_whole_scales(context, node) || part(from, 0, 2) != part(to, 0, 2)) return std::nullopt;
  FoundResampling found{.nodes = {id}, .output = node.output(0)};
  for (size_t axis = 0; axis < 2; ++axis) {
    if (*to[axis + 2] % *from[axis + 2] != 0) return std::nullopt;
    found.edges.upsample[axis] = *to[axis + 2] / *from[axis + 2];
  }
  return found;
}

}  // namespace

bool is_global_mean(const FusionContext& context, const Node& node) {
  if (node.op != "ReduceMean") return node.op == "GlobalAveragePool";
  const std::optional<Integers> axes = known_list(context.shaped, node, "axes", 1);
  return axes && axis_set(*axes, 4) == std::vector{false, false, true, true};
}

std::optional<FoundResampling> find_resampling(const FusionContext& context, NodeId reader) {
  const Graph& graph = context.graph;
  const Node& first = graph.nodes[reader];
  if (first.owner != 0 || !context.is_free(reader, reader)) return std::nullopt;
  if (repeats_pixels(first)) return find_upsampling(context, reader);
  FoundResampling found{.nodes = {reader}};
  if (first.op == "Pad") {
    const NodeId next = context.only_reader(first.output(0));
    if (!context.is_free(next, reader) || graph.nodes[next].input(0) != first.output(0)) return {};
    found.nodes.push_back(next);
  }
  const Node& pool = graph.nodes[found.nodes.back()];
  std::optional<Pooling>& pooling = found.edges.pooling = pooling_of(context, pool);
  if (!pooling || (first.op == "Pad" && !add_padding(context, first, *pooling)))
    return std::nullopt;
  found.output = pool.output(0);
  return found;
}

}  // namespace hone
