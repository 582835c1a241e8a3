#include "graph/fusion/attention/views.h"

#include <algorithm>

#include "graph/fusion/draft.h"
#include "graph/shapes/call.h"

namespace hone {
namespace {

/// Keeps `count` positions of an axis. Gives whether runs can say that.
bool narrow(ElementPlacement& placement, size_t axis, int64_t first, int64_t count,
            int64_t step = 1) {
  const int64_t extent = placement.shape()[axis];
  if (first < 0) first += extent;
  StrideRuns& runs = placement.axes[axis];
  if (count == 1) step = 1;
  if (first < 0 || first >= extent || step < 1 || count - 1 > (extent - 1 - first) / step) {
    return false;
  }
  if (count == extent) return true;
  if (runs.size() != 1) return false;
  placement.offset += first * runs[0].stride;
  runs = nested({}, {{count, runs[0].stride * step}});
  return true;
}

bool place_slice(const ShapedGraph& shaped, const Node& node, const Integers& result,
                 ElementPlacement& placement) {
  const auto starts = known_list(shaped, node, "starts", 1);
  const auto axes = known_list(shaped, node, "axes", 3);
  const auto steps = known_list(shaped, node, "steps", 4);
  if (!starts || !axes || !steps || result.size() != placement.axes.size()) return false;
  for (size_t i = 0; i < starts->size(); ++i) {
    const size_t axis = normal_axis(i < axes->size() ? (*axes)[i] : i, result.size());
    const int64_t first = std::max((*starts)[i], -placement.shape()[axis]);
    if (!narrow(placement, axis, first, result[axis], i < steps->size() ? (*steps)[i] : 1)) {
      return false;
    }
  }
  return true;
}

bool place_part(const ShapedGraph& shaped, const Node& split, TensorId output,
                ElementPlacement& placement) {
  const size_t axis = normal_axis(split.integer("axis", 0), placement.axes.size());
  int64_t first = 0;
  for (const TensorId part : split.outputs) {
    const TensorInfo& info = shaped.info(part);
    if (!info.has_shape() || info.shape->size() != placement.axes.size()) break;
    if (part == output) return narrow(placement, axis, first, *(*info.shape)[axis]);
    first += *(*info.shape)[axis];
  }
  return false;
}

bool place_tiles(const Integers& result, ElementPlacement& placement) {
  const Integers own = placement.shape();
  if (own.size() != result.size()) return false;
  for (size_t axis = 0; axis < own.size(); ++axis) {
    StrideRuns& runs = placement.axes[axis];
    runs = nested(nested({}, {{result[axis] / own[axis], 0}}), runs);
  }
  return true;
}

bool place_in_order(const ShapedGraph& shaped, const Node& node, TensorId output,
                    ElementPlacement& placement) {
  const Integers result = extents_of(*shaped.info(output).shape);
  if (node.op == "Slice") return place_slice(shaped, node, result, placement);
  if (node.op == "Split") return place_part(shaped, node, output, placement);
  if (node.op == "Tile") return place_tiles(result, placement);
  if (node.op == "Transpose") placement = placement.transposed(permutation(node, result.size()));
  if (node.op != "Gather") return true;
  const size_t axis = normal_axis(node.integer("axis", 0), placement.axes.size());
  return narrow(placement, axis, *to_dim(shaped.info(node.input(1)).values->front()), 1);
}

}  // namespace

std::optional<Integers> known_list(const ShapedGraph& shaped, const Node& node,
                                   std::string_view attribute, size_t slot) {
  if (node.input(slot) == kAbsent) return node.integers(attribute);
  const TensorInfo& info = shaped.info(node.input(slot));
  if (!info.has_values()) return std::nullopt;
  Integers values;
  for (const Scalar value : *info.values) values.push_back(*to_dim(value));
  return values;
}

bool only_reshapes(const ShapedGraph& shaped, const Node& node) {
  const TensorInfo& input = shaped.info(node.input(0));
  if (!input.has_shape()) return false;
  if (node.is({"Cast", "CastLike"})) return input.type == shaped.info(node.output(0)).type;
  if (node.op == "Dropout") {
    const Graph& graph = *shaped.graph;
    const TensorId mask = node.output(1), is_training = node.input(2);
    return (is_training == kAbsent || shaped.info(is_training).uniform_value() == 0) &&
           (mask == kAbsent || graph.tensors[mask].readers.empty());
  }
  return is_view(node);
}

bool only_arranges(const ShapedGraph& shaped, const Node& node) {
  if (!shaped.info(node.input(0)).has_shape()) return false;
  const TensorInfo& indices = shaped.info(node.input(1));
  if (node.op == "Gather") return indices.has_values() && indices.values->size() == 1;
  return node.is({"Transpose", "Expand", "Tile", "Slice", "Split"}) || only_reshapes(shaped, node);
}

std::optional<ElementPlacement> place_output(const ShapedGraph& shaped, TensorId output,
                                             const ElementPlacement& input) {
  const Node& node = shaped.graph->nodes[shaped.graph->tensors[output].producer];
  const Integers result = extents_of(*shaped.info(output).shape);
  if (node.op == "Expand") return input.broadcast_to(result);
  if (node.op == "Transpose" && result.size() != input.axes.size()) return std::nullopt;
  ElementPlacement placement = input;
  try {
    if (!place_in_order(shaped, node, output, placement)) return std::nullopt;
  } catch (const ShapeConflict&) {
    return std::nullopt;
  }
  return placement.reshaped(result);
}

}  // namespace hone
