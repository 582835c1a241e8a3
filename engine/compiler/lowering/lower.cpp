#include "engine/compiler/lowering/lower.h"

#include <algorithm>
#include <set>

#include "common/error.h"
#include "engine/compiler/lowering/layers.h"
#include "engine/compiler/operators/table.h"
#include "engine/compiler/passes/types_for_layers.h"
#include "engine/compiler/passes/unhonoured_origins.h"
#include "graph/model/element_types.h"

namespace hone::engine {
namespace {

/// 4-bit weights are widened as they are read.
DataType held_type(DataType type) {
  if (type == DataType::kInt4) return DataType::kInt8;
  return type == DataType::kUint4 ? DataType::kUint8 : type;
}

class Lowering {
 public:
  Lowering(const Model& model, const std::vector<Unit>& units)
      : model_(model),
        units_(units),
        types_(types_for_layers(model, units_)),
        unhonoured_(unhonoured_origins(model)),
        uses_(model.graph.tensors.size()) {
    plan_.model = &model;
    for (const TensorId id : model.outputs) ++uses_[id];
    for (const Unit& unit : units_) {
      for (const TensorId id : unit.inputs) ++uses_[id];
    }
  }

  Lowered lower() {
    for (const TensorId id : model_.graph.bodies[0].inputs) {
      // Each bucket has every port, as a shape may be all that is read.
      const bool is_port = model_.sizes && model_.sizes->ports.contains(id);
      if ((uses_[id] > 0 || is_port) && !info(id).constant) add_input(id);
    }
    for (const Join& join : model_.fused.joins) add_join(join);
    std::vector<bool> lost;
    for (const Unit& unit : units_) lost.push_back(!try_unit(unit));
    for (const TensorId id : model_.outputs) block_if_unhonoured(id);
    if (support_.blockers.empty()) {
      for (const TensorId id : model_.outputs) add_output(id);
    }
    return {std::move(plan_), std::move(support_), std::move(lost)};
  }

 private:
  const TensorInfo& info(TensorId id) const { return model_.shaped.info(id); }
  std::string name(TensorId id) const { return model_.graph.tensor_name(id); }

  Integers shape_of(TensorId id) const {
    if (info(id).has_shape()) return extents_of(*info(id).shape);
    const int cause = info(id).cause;
    if (cause >= 0 && model_.shaped.causes[cause].kind != ShapeCause::kData) {
      bad_input("{}", model_.shaped.causes[cause].text);
    }
    bad_input("the shape of \"{}\" is not known before the model runs", name(id));
  }

  Port port_of(TensorId id, const Value& value, StorageId storage) const {
    return {name(id), value.type, value.shape, storage, model_.graph.tensors[id].whole_name, id};
  }

  void add_input(TensorId id) {
    if (!holds(info(id).type)) {
      bad_input(
          "the input \"{}\" is {}, a type that the engine lacks; export the model with another",
          name(id), type_name(info(id).type));
    }
    const Value& value = values_[id] =
        build_.allocate(StorageKind::kInput, info(id).type, shape_of(id));
    const auto storage = static_cast<StorageId>(plan_.storages.size() - 1);
    if (model_.sizes && id == model_.sizes->sizes_input) {
      plan_.sizes = storage;
    } else {
      plan_.inputs.push_back(port_of(id, value, storage));
    }
  }

  void add_join(const Join& join) {
    const Value whole = places_[join.whole] = allocate_join(build_, join);
    const size_t axis = join.order.find('c');
    for (const auto& [part, first] : join.parts) {
      places_[part] = build_.sliced(whole, axis, first, shape_of(part)[axis]);
    }
  }

  std::optional<Value> place_of(TensorId id) const {
    const auto found = places_.find(id);
    return found == places_.end() ? std::nullopt : std::optional(found->second);
  }

  Value value_of(TensorId id) {
    if (const auto found = values_.find(id); found != values_.end()) return found->second;
    const DataType type = held_type(info(id).type);
    // A source's values are all known, so a NaN among them is meant.
    if (info(id).values) {
      return values_[id] = build_.table(Array::of(type, shape_of(id), *info(id).values));
    }
    const Value weights = build_.allocate(StorageKind::kWeights, type, shape_of(id));
    plan_.storages.back().tensor = id;
    return values_[id] = weights;
  }

  void block(const Node& node, std::string reason) {
    if (blocked_.insert(&node).second) support_.blockers.push_back({&node, std::move(reason)});
  }

  /// Gives whether the tensor would not be what the model asks for.
  bool block_if_unhonoured(TensorId id) {
    const auto found = unhonoured_.find(id);
    if (found == unhonoured_.end()) return false;
    block(*found->second, unhonoured_request(*found->second).value_or(""));
    return true;
  }

  /// Gives whether its outputs can be computed. If they cannot, empty memory stands in for them, so
  /// that the nodes after it are judged too.
  bool try_unit(const Unit& unit) {
    const auto is_lacking = [&](TensorId id) {
      return !is_source(model_, id) && !values_.contains(id);
    };
    const auto is_lost = [&](TensorId id) { return lost_.contains(id); };
    const bool is_unhonoured = block_if_unhonoured(unit.outputs.front());
    const bool is_judged = std::ranges::none_of(unit.inputs, is_lacking);
    try {
      if (!is_judged && unit.layer == nullptr) rule_for(*unit.node);
      if (is_judged && !blocked_.contains(unit.node)) lower_unit(unit);
    } catch (const std::exception& error) {
      const bool is_ours = dynamic_cast<const Error*>(&error) != nullptr;
      block(*unit.node, is_ours ? error.what() : "its operands do not fit it");
    }
    const bool is_supported = is_judged && !blocked_.contains(unit.node);
    if (is_supported) support_.supported.push_back(unit.node);
    if (is_supported && !is_unhonoured && std::ranges::none_of(unit.inputs, is_lost)) return true;
    for (const TensorId id : unit.outputs) {
      lost_.insert(id);
      if (!is_supported) stand_in_for(id);
    }
    return false;
  }

  void stand_in_for(TensorId id) {
    const DataType type = held_type(info(id).type);
    if (!info(id).has_shape() || !holds(type)) return;
    const Integers shape = shape_of(id);
    plan_.storages.push_back(
        {info(id).constant ? StorageKind::kFolded : StorageKind::kScratch, type});
    const auto storage = static_cast<StorageId>(plan_.storages.size() - 1);
    values_[id] = {type, shape, View{storage, 0, shape, dense_strides(shape)}};
  }

  const Rule& rule_for(const Node& node) const {
    const Rule* rule = find_rule(node.op);
    if (rule != nullptr && rule->lower) return *rule;
    if (!node.why_whole.empty()) bad_input("{}", node.why_whole);
    // These are folded wherever their input's shape is known.
    if (node.is({"Shape", "Size"})) shape_of(node.input(0));
    const auto skipped = std::ranges::find(model_.fused.skipped, node.name, &SkippedNode::node);
    if (skipped != model_.fused.skipped.end()) bad_input("{}", skipped->reason);
    bad_input("the engine has no such operator");
  }

  std::vector<Value> results_of(const Unit& unit) {
    const Node& node = *unit.node;
    const auto fetch = [this](TensorId id) { return value_of(id); };
    if (unit.layer != nullptr)
      return lower_layer(build_, *unit.layer, fetch, [this](TensorId id) { return place_of(id); });
    const Rule& rule = rule_for(node);
    if (node.output(0) == kAbsent) bad_input("it has no output");
    shape_of(node.output(0));
    return rule.lower(
        {build_, model_.shaped, node, fetch, types_[node.output(0)], place_of(node.output(0))});
  }

  void lower_unit(const Unit& unit) {
    build_.node = unit.node->name;
    const auto is_empty = [&](TensorId id) {
      return info(id).has_shape() && product(*info(id).shape) == 0;
    };
    if (std::ranges::all_of(unit.outputs, is_empty)) {
      for (const TensorId id : unit.outputs)
        values_[id] = number(0, held_type(info(id).type), shape_of(id));
      return;
    }
    const std::vector<Value> results = results_of(unit);
    for (const TensorId id : unit.outputs) {
      const std::vector<TensorId> all = unit.layer ? unit.layer->outputs() : unit.node->outputs;
      const size_t index = std::ranges::find(all, id) - all.begin();
      if (index >= results.size()) bad_input("the engine does not give its output {}", index + 1);
      Value value = build_.converted(results[index], held_type(info(id).type));
      if (value.shape != shape_of(id)) {
        bad_input("it gives {}, where the model has {}", shape_text(value.shape),
                  shape_text(shape_of(id)));
      }
      if (types_[id] != DataType::kUnknown || value.view() == nullptr) value.stored_as = types_[id];
      if (const std::optional<Value> place = place_of(id)) value = build_.put(value, *place);
      // With one reader, it is left for that reader's kernel to compute.
      values_[id] = uses_[id] > 1 && !value.is_leaf() ? build_.stored_once(value) : value;
    }
  }

  void add_output(TensorId id) {
    build_.node = name(id);
    const Value given = value_of(id);
    View view = *build_.dense(given, given.type).view();
    // An output has one buffer in all buckets, so none may put it anywhere else.
    if (view.offset != 0 ||
        (model_.sizes && plan_.storages[view.storage].kind != StorageKind::kScratch)) {
      const Value own = build_.allocate(StorageKind::kScratch, given.type, given.shape);
      view = *build_.put(given, own).view();
    }
    StorageKind& kind = plan_.storages[view.storage].kind;
    if (kind == StorageKind::kScratch) kind = StorageKind::kOutput;
    plan_.outputs.push_back(port_of(id, given, view.storage));
  }

  const Model& model_;
  const std::vector<Unit>& units_;
  const std::vector<DataType> types_;
  const std::map<TensorId, const Node*> unhonoured_;
  std::vector<int> uses_;
  std::map<TensorId, Value> values_;
  std::map<TensorId, Value> places_;  ///< Of the joins and their parts.
  std::set<const Node*> blocked_;
  std::set<TensorId> lost_;  ///< What follows from a blocker.
  NodeSupport support_;
  Plan plan_;
  Builder build_{plan_};
};

}  // namespace

Lowered lower(const Model& model, const std::vector<Unit>& units) {
  return Lowering(model, units).lower();
}

}  // namespace hone::engine
