#include "graph/sizes/pad.h"

#include <algorithm>

#include "graph/expansion/expand.h"
#include "graph/sizes/arithmetic.h"
#include "graph/sizes/rules/table.h"

namespace hone::sizes {
namespace {

std::vector<Size> live_extents(const Axes& axes) {
  std::vector<Size> extents;
  for (const Axis& axis : axes) extents.push_back(axis.live());
  return extents;
}

class PaddingPass {
 public:
  PaddingPass(const Graph& model, const Space& space, const CacheForms& caches, const Bucket& top,
              Bucket& result)
      : model_(model),
        space_(space),
        top_(top),
        result_(result),
        needed_(needed_tensors(model, top.outputs)),
        write_(result.graph, top.shaped),
        padder_{model, top.shaped, write_},
        caches_(space, caches, padder_) {
    for (TensorId id = 0; id < std::ssize(model.tensors); ++id) {
      const TensorInfo& info = top.shaped.info(id);
      const Integers extents = info.has_shape() ? extents_of(*info.shape) : Integers{};
      padder_.facts.push_back({{id, info.type, full_axes(extents)}});
    }
  }

  void run() {
    for (const auto& [id, extents] : space_.inputs) add_input(id, extents);
    for (const NodeId id : model_.bodies[0].nodes) add_node_or_explain(id);
    for (const TensorId id : top_.outputs) add_output(id);
    write_.finish();
    result_.sizes.sizes_input = write_.sizes_input();
    result_.sizes.sizes = write_.sizes();
    result_.sizes.requirements = std::move(padder_.requirements);
    result_.sizes.cache = caches_.use();
    infer_again();
  }

 private:
  void add_input(TensorId id, const std::vector<Extent>& extents) {
    Operand& input = padder_.facts[id].operand;
    for (size_t axis = 0; axis < extents.size(); ++axis) {
      input.axes[axis] = Axis::of(extents[axis].in(top_.sizes.box));
    }
    if (!needed_[id] || caches_.holds(id) || model_.tensors[id].holds_weights) return;
    result_.sizes.ports[id] = live_extents(input.axes);
    if (flattened(input.axes).top() == 0) return;
    write_.stem = model_.tensor_name(id);
    input = write_.unpacked(id, input.type, input.axes);
    padder_.facts[id].is_rewritten = input.id != id;
  }

  void add_output(TensorId id) {
    write_.stem = model_.tensor_name(id);
    const Operand output = padder_.data(id);
    const TensorId dense = flattened(output.axes).top() == 0 ? id : write_.packed(output);
    const TensorId port = dense == id ? id : write_.stand_in(id, dense);
    result_.graph.tensors[port].is_output = true;
    result_.outputs.push_back(port);
    result_.sizes.ports[port] = live_extents(output.axes);
  }

  VariableSet variables_of(const Node& node) const {
    VariableSet variables;
    for (const auto* read : {&node.inputs, &node.captures}) {
      for (const TensorId id : *read) {
        if (id == kAbsent) continue;
        for (const Axis& axis : padder_.facts[id].operand.axes) variables.merge(axis.variables());
        for (const Size& value : padder_.facts[id].values) variables.merge(value.variables());
      }
    }
    return variables;
  }

  void add_node_or_explain(NodeId id) {
    const Node& node = model_.nodes[id];
    const auto explained = [&](Unproven unproven) {
      unproven.reason = fmt::format("{}: {}", node.label(), unproven.reason);
      if (unproven.variables.empty()) unproven.variables = variables_of(node);
      return unproven;
    };
    try {
      add_node(node);
    } catch (const Unproven& unproven) {
      throw explained(unproven);
    } catch (const ShapeConflict& conflict) {
      throw explained({conflict.what(), Unproven::kEverySize});
    } catch (const std::logic_error&) {
      throw explained({"its operands do not fit it", Unproven::kEverySize});
    } catch (const std::bad_optional_access&) {
      throw explained({"its operands do not fit it", Unproven::kEverySize});
    }
  }

  void add_node(const Node& node) {
    check_assumed_extents(node);
    write_.stem = node.name;
    const auto is_needed = [&](TensorId output) { return output != kAbsent && needed_[output]; };
    if (std::ranges::none_of(node.outputs, is_needed) || caches_.hands_on(node)) {
      return write_.adopt(node);
    }
    const Past* cache = caches_.added_to_by(node);
    if (cache == nullptr && variables_of(node).empty()) return add_plain_node(node);
    for (const auto* tensors : {&node.inputs, &node.outputs}) {
      for (const TensorId each : *tensors) {
        const TensorInfo& info = top_.shaped.info(each);
        if (!is_needed(each) || info.has_shape()) continue;
        throw Unproven(info.cause < 0 ? "a shape is unknown" : top_.shaped.causes[info.cause].text,
                       Unproven::kEverySize);
      }
    }
    if (cache == nullptr && follow_arithmetic(node)) return write_.adopt(node);
    Site site(padder_, node);
    if (cache != nullptr) {
      caches_.append(site, *cache);
    } else if (const PaddingRule rule = padding_rules().find(node.op)) {
      rule(site);
    } else {
      throw Unproven("Hone does not know how it treats padding", Unproven::kEverySize);
    }
    site.finish(needed_);
  }

  void check_assumed_extents(const Node& reader) const {
    for (const AssumedExtent& assumed : model_.assumed_extents) {
      if (std::ranges::count(reader.inputs, assumed.tensor) == 0) continue;
      const Axes& axes = padder_.facts[assumed.tensor].operand.axes;
      if (assumed.axis < axes.size() && axes[assumed.axis].is_padded()) throw AssumedExtentVaries();
    }
  }

  void add_plain_node(const Node& node) {
    bool is_rewritten = false;
    for (const auto* read : {&node.inputs, &node.captures}) {
      for (const TensorId id : *read)
        is_rewritten |= id != kAbsent && padder_.facts[id].is_rewritten;
    }
    for (const TensorId id : node.outputs) {
      if (id != kAbsent) padder_.facts[id].is_rewritten = is_rewritten && node.op != "Shape";
    }
    write_.adopt(node);
  }

  bool follow_arithmetic(const Node& node) {
    std::optional<std::vector<Size>> values = size_arithmetic(padder_, node);
    if (!values) return false;
    if (!std::ranges::equal(*values, *top_.shaped.info(node.output(0)).values, {}, &Size::top)) {
      throw Unproven("its extents are fixed in the model", Unproven::kEverySize);
    }
    if (!std::ranges::all_of(*values, &Size::is_constant)) {
      padder_.facts[node.output(0)].values = std::move(*values);
    }
    return true;
  }

  /// No shape may have come to depend on the sizes that a pass is given.
  void infer_again() {
    Graph& graph = result_.graph;
    for (TensorId id = 0; id < std::ssize(model_.tensors); ++id) {
      if (graph.tensors[id].producer != kAbsent) graph.tensors[id].declared_shape.reset();
      if (!space_.inputs.contains(id)) continue;
      auto& declared = graph.tensors[id].declared_shape.emplace();
      for (const Dim extent : top_.shaped.info(id).shape.value()) declared.push_back({extent});
    }
    try {
      expand_nodes(graph, {}, std::nullopt);
      result_.shaped = infer_shapes(graph);
    } catch (const Error& error) {
      throw Unproven(error.what(), Unproven::kEverySize, overridden_batch());
    }
    for (TensorId id = 0; id < std::ssize(model_.tensors); ++id) {
      if (!needed_[id] || result_.shaped.info(id).shape == top_.shaped.info(id).shape) continue;
      throw Unproven(fmt::format("the shape of \"{}\" is fixed in the model, or is not plain "
                                 "arithmetic on sizes",
                                 model_.tensor_name(id)),
                     Unproven::kEverySize, overridden_batch());
    }
    result_.shaped.notices = top_.shaped.notices;
  }

  VariableSet overridden_batch() const {
    for (size_t i = 0; i < space_.variables.size(); ++i) {
      if (space_.variables[i].own_batch != 0 && !top_.sizes.box[i].is_single()) return {i};
    }
    return {};
  }

  const Graph& model_;
  const Space& space_;
  const Bucket& top_;
  Bucket& result_;
  const std::vector<bool> needed_;
  PaddingWriter write_;
  Padder padder_;
  CacheWriter caches_;
};

}  // namespace

std::unique_ptr<Bucket> unpadded_bucket(const Graph& model, std::span<const TensorId> outputs,
                                        const Space& space, const Box& box) {
  auto bucket = std::make_unique<Bucket>();
  bucket->graph = model;
  bucket->outputs.assign(outputs.begin(), outputs.end());
  bucket->sizes.box = box;
  bucket->inputs = space.top_shapes(model, box);
  expand_nodes(bucket->graph, bucket->inputs, std::nullopt);
  bucket->shaped = infer_shapes(bucket->graph, bucket->inputs);
  for (const auto& [tensor, axis, extent] : model.assumed_extents) {
    const TensorInfo& info = bucket->shaped.info(tensor);
    if (!info.has_shape()) continue;
    if (axis >= info.shape->size() || *(*info.shape)[axis] != extent) throw AssumedExtentVaries();
  }
  const std::vector<bool> needed = needed_tensors(model, outputs);
  for (const auto& [id, extents] : space.inputs) {
    if (!needed[id] || model.tensors[id].holds_weights) continue;
    std::vector<Size>& sizes = bucket->sizes.ports[id];
    for (const Extent& extent : extents) sizes.push_back(extent.in(box));
  }
  return bucket;
}

std::unique_ptr<Bucket> pad(const Graph& model, const Space& space, const CacheForms& caches,
                            std::unique_ptr<Bucket> top) {
  for (const TensorId id : top->outputs) {
    if (const auto fault = batch_fault(top->shaped, id)) bad_input("{}", *fault);
  }
  if (space.caches.empty() && std::ranges::all_of(top->sizes.box, &ExtentRange::is_single)) {
    return top;
  }
  auto bucket = std::make_unique<Bucket>();
  bucket->graph = model;
  bucket->sizes.box = top->sizes.box;
  PaddingPass(model, space, caches, *top, *bucket).run();
  return bucket;
}

}  // namespace hone::sizes
