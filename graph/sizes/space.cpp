#include "graph/sizes/space.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <functional>

#include "common/error.h"
#include "graph/limits.h"
#include "graph/shapes/inputs.h"
#include "graph/sizes/decoder.h"

namespace hone::sizes {
namespace {

/// No extent is this large, so binding one from here on shows which others follow it.
constexpr int64_t kFirstMark = int64_t{1} << 40;

class SpaceMaker {
 public:
  SpaceMaker(const Graph& graph, const std::vector<bool>& needed)
      : graph_(graph), needed_(needed) {}

  Space make(const std::vector<RangedInput>& given, size_t entry, std::optional<ExtentRange> batch,
             std::span<const InputShape> data) {
    std::vector<InputShape> tops, marked;
    for (const RangedInput& input : given) {
      tops.push_back({input.name});
      marked.push_back({input.name});
      const auto& ranges = input.shapes[input.shapes.size() == 1 ? 0 : entry];
      for (const ExtentRange range : ranges) {
        tops.back().extents.push_back(range.most);
        marked.back().extents.push_back(
            mark({input.name, marked.back().extents.size(), range}, ranges));
      }
    }
    space_.notices =
        bind_inputs(graph_, tops, batch ? std::optional(batch->most) : std::nullopt).notices;
    const auto marked_batch = batch ? std::optional(new_mark(*batch, true)) : std::nullopt;
    read_marks(bind_inputs(graph_, marked, marked_batch));
    settle_decoder(graph_, needed_, data, space_);
    for (const InputShape& input : data) settle_by_data(input);
    finish();
    return std::move(space_);
  }

 private:
  struct Place {
    std::string input;
    size_t axis = 0;
    ExtentRange range;
    std::string symbol;
    bool is_batch = false;
    int64_t mark = 0;
  };

  TensorId input_named(const std::string& name) const {
    const std::vector<TensorId>& ids = graph_.bodies[0].inputs;
    const auto found = std::ranges::find(ids, short_name(name),
                                         [&](TensorId id) { return graph_.tensor_name(id); });
    return found == ids.end() ? kAbsent : *found;
  }

  std::vector<DeclaredDim> dims_of(TensorId id) const {
    return graph_.tensors[id].declared_shape.value_or(std::vector<DeclaredDim>{});
  }
  bool any_input(const std::function<bool(const std::vector<DeclaredDim>&)>& has) const {
    return std::ranges::any_of(graph_.bodies[0].inputs,
                               [&](TensorId id) { return has(dims_of(id)); });
  }

  /// Empty unless the name tells this extent from others. Some exporters give all extents one name,
  /// so one that an input repeats counts only if it has one range there, and another input has it
  /// once.
  std::string symbol_of(const Place& place, std::span<const ExtentRange> ranges) const {
    const TensorId id = input_named(place.input);
    const std::vector<DeclaredDim> dims = id == kAbsent ? std::vector<DeclaredDim>{} : dims_of(id);
    if (place.axis >= dims.size()) return "";
    const std::string& symbol = dims[place.axis].symbol;
    for (size_t axis = 0; axis < std::min(dims.size(), ranges.size()); ++axis) {
      if (dims[axis].symbol == symbol && ranges[axis] != place.range) return "";
    }
    const bool tells = any_input([&](const auto& each) {
      return std::ranges::count(each, symbol, &DeclaredDim::symbol) == 1;
    });
    return tells && !symbol.starts_with("unk") ? symbol : "";
  }

  /// A first axis is one, unless some input has its name at a later axis.
  bool is_batch(const Place& place) const {
    const auto has_it_later = [&](const std::vector<DeclaredDim>& dims) {
      return !dims.empty() && std::ranges::count(dims.begin() + 1, dims.end(), place.symbol,
                                                 &DeclaredDim::symbol) > 0;
    };
    return place.axis == 0 && (place.symbol.empty() || !any_input(has_it_later));
  }

  int64_t new_mark(ExtentRange range, bool is_batch) {
    if (range.is_single()) return range.most;
    if (space_.variables.size() == kMaxRank) bad_input("more than {} extents vary", kMaxRank);
    space_.variables.push_back({range, is_batch});
    return kFirstMark + std::ssize(space_.variables) - 1;
  }

  /// Extents vary together if they have one name, or one range at one axis and no names that
  /// differ. Batches always do.
  int64_t mark(Place place, std::span<const ExtentRange> ranges) {
    place.symbol = symbol_of(place, ranges);
    place.is_batch = is_batch(place);
    for (const Place& other : places_) {
      const bool shares_name = !place.symbol.empty() && place.symbol == other.symbol;
      if (shares_name && place.range != other.range &&
          !(place.range.is_single() && other.range.is_single())) {
        bad_input(R"(the inputs "{}" and "{}" share the extent "{}", and are given {} and {})",
                  other.input, place.input, place.symbol, to_text(other.range),
                  to_text(place.range));
      }
      const bool is_alike =
          place.axis == other.axis &&
          ((place.is_batch && other.is_batch) || place.symbol.empty() || other.symbol.empty());
      if (place.range == other.range && (shares_name || is_alike)) place.mark = other.mark;
    }
    if (place.mark == 0) place.mark = new_mark(place.range, place.is_batch);
    return places_.emplace_back(std::move(place)).mark;
  }

  void read_marks(const BoundInputs& bound) {
    for (size_t i = 0; i < bound.inputs.size(); ++i) {
      if (!bound.inputs[i].shape) continue;
      std::vector<Extent>& extents = space_.inputs[graph_.bodies[0].inputs[i]];
      for (const Dim dim : *bound.inputs[i].shape) {
        const auto variable = static_cast<size_t>(*dim - kFirstMark);
        const bool is_mark = *dim >= kFirstMark && variable < space_.variables.size();
        extents.push_back(is_mark ? Extent{0, {variable}} : Extent{dim});
      }
    }
    if (bound.rebatch && bound.rebatch->to >= kFirstMark) {
      space_.variables.at(bound.rebatch->to - kFirstMark).own_batch = bound.rebatch->from;
    }
  }

  void settle_by_data(const InputShape& data) {
    const TensorId id = input_named(data.name);
    if (id == kAbsent) return;
    std::vector<Extent>& extents = space_.inputs.try_emplace(id, data.extents.size()).first->second;
    for (size_t axis = 0; axis < std::min(extents.size(), data.extents.size()); ++axis) {
      if (!extents[axis].fixed.known()) extents[axis].fixed = data.extents[axis];
    }
  }

  /// A variable that no needed input shows has one value.
  void finish() {
    VariableSet shown;
    std::erase_if(space_.inputs, [](const auto& input) {
      return !std::ranges::all_of(input.second, &Dim::known, &Extent::fixed);
    });
    for (const auto& [id, extents] : space_.inputs) {
      for (const Extent& extent : extents) {
        if (extent.variables.empty() || !needed_[id]) continue;
        if (graph_.tensors[id].holds_weights) {
          bad_input("the input \"{}\" stands for weights, so its shape cannot vary",
                    graph_.tensor_name(id));
        }
        shown.insert(extent.variables.begin(), extent.variables.end());
      }
    }
    for (size_t i = 0; i < space_.variables.size(); ++i) {
      ExtentRange& range = space_.variables[i].range;
      if (!shown.contains(i)) range.least = range.most;
    }
  }

  const Graph& graph_;
  const std::vector<bool>& needed_;
  std::vector<Place> places_;
  Space space_;
};

}  // namespace

Size Extent::in(const Box& box) const {
  Size size = to_scalar(fixed);
  for (const size_t variable : variables) size = size + Size::of_variable(box, variable);
  return size;
}

Box Space::box() const {
  Box box;
  for (const Variable& variable : variables) box.push_back(variable.range);
  return box;
}

std::vector<InputShape> Space::top_shapes(const Graph& graph, const Box& box) const {
  std::vector<InputShape> shapes;
  for (const auto& [id, extents] : inputs) {
    InputShape& shape = shapes.emplace_back(InputShape{graph.tensor_name(id)});
    for (const Extent& extent : extents) shape.extents.push_back(*to_dim(extent.in(box).top()));
  }
  return shapes;
}

std::vector<ExtentRange> Space::ranges_of(TensorId input, const Box& box) const {
  std::vector<ExtentRange> shape;
  for (const Extent& extent : inputs.at(input)) {
    shape.push_back({*to_dim(extent.in(box).least()), *to_dim(extent.in(box).most())});
  }
  return shape;
}

std::string Space::text(const Graph& graph, const Box& box) const {
  constexpr size_t kMostNamed = 4;
  std::vector<std::string> shapes;
  for (const auto& [id, extents] : inputs) {
    if (graph.tensors[id].holds_weights || shapes.size() == kMostNamed) continue;
    shapes.push_back(to_text(RangedInput{graph.tensor_name(id), {ranges_of(id, box)}}));
  }
  return fmt::to_string(fmt::join(shapes, ", "));
}

std::vector<bool> needed_tensors(const Graph& graph, std::span<const TensorId> outputs) {
  std::vector<bool> needed(graph.tensors.size());
  for (const TensorId id : outputs) needed[id] = true;
  const auto is_needed = [&](TensorId id) { return id != kAbsent && needed[id]; };
  const std::vector<NodeId>& order = graph.bodies[0].nodes;
  for (auto id = order.rbegin(); id != order.rend(); ++id) {
    const Node& node = graph.nodes[*id];
    if (std::ranges::none_of(node.outputs, is_needed)) continue;
    for (const auto* read : {&node.inputs, &node.captures}) {
      for (const TensorId input : *read) {
        if (input != kAbsent) needed[input] = true;
      }
    }
  }
  return needed;
}

std::vector<Space> make_spaces(const Graph& graph, std::span<const TensorId> outputs,
                               const ImportOptions& options, std::span<const InputShape> data) {
  std::vector<RangedInput> given = options.ranged_inputs;
  for (const InputShape& input : options.inputs) given.push_back(as_ranged(input));
  const RangedInput* list = nullptr;
  for (const RangedInput& input : given) {
    if (input.shapes.size() == 1) continue;
    if (list != nullptr && list->shapes.size() != input.shapes.size()) {
      bad_input("--input {} lists {} shapes and --input {} lists {}; lists go together in order",
                short_name(list->name), list->shapes.size(), short_name(input.name),
                input.shapes.size());
    }
    list = &input;
  }
  const std::vector<std::optional<ExtentRange>> batches = batch_ranges_of(options);
  const size_t entries = list == nullptr ? 1 : list->shapes.size();
  if (entries * batches.size() > kMaxBuckets) {
    bad_input("the listed shapes and batches are past the limit of {} together", kMaxBuckets);
  }
  const std::vector<bool> needed = needed_tensors(graph, outputs);
  std::vector<Space> spaces;
  for (size_t entry = 0; entry < entries; ++entry) {
    for (const std::optional<ExtentRange>& batch : batches) {
      spaces.push_back(SpaceMaker(graph, needed).make(given, entry, batch, data));
    }
  }
  return spaces;
}

}  // namespace hone::sizes
