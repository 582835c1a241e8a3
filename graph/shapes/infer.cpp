#include "graph/shapes/infer.h"

#include <algorithm>

#include "graph/limits.h"
#include "graph/model/layer_ops.h"
#include "graph/shapes/inference.h"
#include "graph/shapes/rebatch.h"
#include "graph/shapes/rules.h"
#include "graph/shapes/window.h"

namespace hone {
namespace {

/// Once this many values are folded, only lists as short as shapes are.
constexpr size_t kFoldBudget = 4'000'000;
/// Loops inside loops are each run several times, and sequences are copied.
constexpr size_t kMostInferenceSteps = 16 * kMaxNodes;

bool is_settled(const TensorInfo& info) {
  if (info.items) return std::ranges::all_of(*info.items, &TensorInfo::has_shape);
  return info.has_shape();
}

/// Whether it may be a list of extents, whose values a later shape would need.
bool lacks_values(const TensorInfo& info) {
  return info.has_shape() && info.shape->size() <= 2 && !info.has_values() &&
         (info.values || *product(*info.shape) <= static_cast<int64_t>(2 * kMaxRank));
}

bool contradicts(const std::vector<DeclaredDim>& note, const Shape& shape) {
  return !std::ranges::equal(note, shape, [](const DeclaredDim& noted, Dim dim) {
    return !noted.extent.known() || !dim.known() || noted.extent == dim;
  });
}

}  // namespace

const TensorInfo& ShapedGraph::info(TensorId id) const {
  static const TensorInfo kNothing;
  return id == kAbsent ? kNothing : tensors[id];
}

Inference::Inference(const Graph& graph, const BoundInputs& bound, const ShapedGraph* exported)
    : graph_(graph), bound_(bound), exported_(exported) {
  shaped_.graph = &graph;
  shaped_.notices = bound.notices;
  shaped_.tensors.reserve(graph.tensors.size());
  for (const Tensor& tensor : graph.tensors) {
    TensorInfo& info = shaped_.tensors.emplace_back(tensor.initializer.value_or(TensorInfo{}));
    // Of floats, only the scales of a Resize decide a shape.
    if (lacks_values(info) && (!is_float(info.type) || *product(*info.shape) <= 5)) {
      info.cause =
          add_cause(ShapeCause::kData,
                    fmt::format("it needs the values of \"{}\", which are not in the file; save "
                                "the model with its small tensors inside it",
                                tensor.name));
    }
  }
}

ShapedGraph Inference::run() {
  Infos inputs = bound_.inputs;
  const int missing = add_cause(ShapeCause::kInput, bound_.missing);
  for (TensorInfo& input : inputs) {
    if (!input.has_shape()) input.cause = missing;
  }
  run_body(0, std::move(inputs));
  if (doubtful_note_ != kAbsent) {
    shaped_.notices.push_back(fmt::format(
        "the shape of \"{}\", {}, is the file's own note, which does not follow --input; if it "
        "should, export the model at these input shapes",
        graph_.tensors[doubtful_note_].name,
        to_text(shaped_.tensors[doubtful_note_].shape.value_or(Shape{}))));
  }
  if (exported_ != nullptr) describe_rebatching();
  return std::move(shaped_);
}

void Inference::describe_rebatching() {
  shaped_.rebatch = bound_.rebatch;
  shaped_.samples = place_samples(*exported_, shaped_, *bound_.rebatch, rejoined_);
  if (repaired_batch_) {
    shaped_.notices.push_back(fmt::format(
        "the model's constants fix a batch of {}; they are read as following the new batch",
        bound_.rebatch->from));
  }
  // Nothing tells a constant that stands for each image, as a detector's queries do, from one that
  // the images share.
  const auto keeps_size = [&](const Node& node) {
    const TensorInfo& output = shaped_.info(node.output(0));
    return find_layer_op(node.op) != nullptr && output.has_shape() &&
           output.shape == exported_->info(node.output(0)).shape;
  };
  const auto first = std::ranges::find_if(graph_.nodes, keeps_size);
  if (first == graph_.nodes.end()) return;
  shaped_.notices.push_back(fmt::format(
      "{} layer(s), the first of them {}, keep their size at the new batch; if they should grow, "
      "export the model with a dynamic batch",
      std::ranges::count_if(graph_.nodes, keeps_size), first->label()));
}

int Inference::add_cause(ShapeCause::Kind kind, std::string text) {
  charge(text.size() / 64);
  shaped_.causes.push_back({kind, std::move(text)});
  return static_cast<int>(shaped_.causes.size() - 1);
}

int Inference::stronger(int cause, int other) const {
  if (cause < 0 || other < 0) return std::max(cause, other);
  return shaped_.causes[other].kind > shaped_.causes[cause].kind ? other : cause;
}

void Inference::charge(size_t steps) {
  steps_ += steps;
  if (steps_ > kMostInferenceSteps) {
    bad_input("the model's shapes take more than the limit of {} steps to work out",
              kMostInferenceSteps);
  }
}

Inference::Infos Inference::run_body(BodyId id, Infos inputs) {
  const Body& body = graph_.bodies[id];
  charge(1 + body.inputs.size() + body.outputs.size());
  inputs.resize(body.inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (id != 0) use_notes(body.inputs[i], inputs[i]);
    shaped_.tensors[body.inputs[i]] = std::move(inputs[i]);
  }
  for (const NodeId node : body.nodes) run_node(node);
  Infos outputs;
  for (const TensorId output : body.outputs) outputs.push_back(shaped_.tensors[output]);
  return outputs;
}

void Inference::run_node(NodeId id) {
  const Node& node = graph_.nodes[id];
  charge(1 + (node.inputs.size() + node.outputs.size() + node.captures.size()) / 4);
  shaped_.never_runs.erase(id);
  bool constant = !node.op.starts_with("Random") && !node.is({"Bernoulli", "Multinomial"});
  bool needs_layer = find_layer_op(node.op) != nullptr || node.op.ends_with("Attention");
  bool stale = false;
  int cause = -1;
  for (const auto* tensors : {&node.inputs, &node.captures}) {
    for (const TensorId input : *tensors) {
      if (input == kAbsent) continue;
      const TensorInfo& info = shaped_.tensors[input];
      // CastLike takes only the type of its second input.
      if (node.op == "CastLike" && input != node.input(0)) continue;
      constant = constant && info.constant;
      needs_layer = needs_layer || info.needs_layer;
      stale = stale || info.notes_stale;
      cause = stronger(cause, info.cause);
    }
  }
  const bool has_bodies = std::ranges::any_of(
      node.attributes, [](const auto& attribute) { return attribute.second.body != kAbsent; });
  Infos outputs;
  try {
    outputs = has_bodies ? control_flow_.run_subgraphs(node) : apply_rule(id);
  } catch (const ShapeConflict& conflict) {
    outputs = after_conflict(id, conflict.what());
  }
  outputs.resize(node.outputs.size());
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (node.outputs[i] == kAbsent) continue;
    outputs[i].constant =
        (outputs[i].constant && !has_bodies) || constant || outputs[i].has_values();
    outputs[i].needs_layer =
        needs_layer && constant && !outputs[i].has_values() && !node.is({"Shape", "Size"});
    outputs[i].notes_stale |= stale;
    store(node, node.outputs[i], std::move(outputs[i]), cause);
  }
  if (node.op == "Conv") recover_convolution_input(node);
}

Inference::Infos Inference::apply_rule(NodeId id) {
  const Node& node = graph_.nodes[id];
  const ShapeRule rule = shape_rules().find(node.op);
  if (rule == nullptr) {
    const int cause = add_cause(
        ShapeCause::kOperator,
        fmt::format("it follows {}, an operator that Hone does not know; export the model at these "
                    "input shapes with its shape notes (value_info), or use --workload",
                    node.label()));
    return Infos(node.outputs.size(), {.cause = cause});
  }
  if (exported_ != nullptr) rejoin_operands(node);
  std::vector<const TensorInfo*> inputs;
  for (const TensorId input : node.inputs) {
    inputs.push_back(input == kAbsent ? nullptr : &shaped_.tensors[input]);
  }
  const int64_t fold_limit = folded_elements_ < kFoldBudget ? kMaxFoldedElements : 2 * kMaxRank;
  try {
    if (exported_ == nullptr) return run_rule(rule, node, inputs, fold_limit);
    return run_rebatched(rule, node, inputs, fold_limit, *exported_, *bound_.rebatch,
                         repaired_batch_);
  } catch (const ShapeConflict&) {
    throw;
  } catch (const Error& error) {
    bad_input("{}: {}", node.label(), error.what());
  }
}

void Inference::rejoin_operands(const Node& node) {
  const LayerOp* layer = find_layer_op(node.op);
  if (layer == nullptr) return;
  for (const size_t slot : {size_t{0}, layer->weights}) {
    const TensorId id = node.input(slot);
    const size_t rank = shaped_.info(id).shape.value_or(Shape{}).size();
    const bool leads_with_batch = slot == 0 ? rank >= 2 && node.integer("transA", 0) == 0
                                            : rank >= 3 && layer->kind == LayerKind::kMatMul;
    if (!leads_with_batch) continue;
    if (!rejoin_batch(exported_->info(id), shaped_.tensors[id], *bound_.rebatch)) continue;
    repaired_batch_ = true;
    rejoined_.insert(id);
  }
}

Inference::Infos Inference::after_conflict(NodeId id, const std::string& what) {
  const Node& node = graph_.nodes[id];
  const std::string text = fmt::format("{} is impossible: {}", node.label(), what);
  if (find_layer_op(node.op) != nullptr) {
    // A branch may be meant for other shapes.
    if (!control_flow_.is_in_branch() && exported_ != nullptr) {
      bad_input("{}; the model is exported for a batch of {}, so export it with a dynamic batch",
                text, bound_.rebatch->from);
    }
    if (!control_flow_.is_in_branch()) bad_input("{}", text);
    shaped_.never_runs[id] = fmt::format("it cannot run at these input shapes: {}", what);
  } else if (node.owner == 0) {
    shaped_.notices.push_back(text);
  }
  const int cause = add_cause(ShapeCause::kOperator,
                              text + "; export the model for the input shapes that you want");
  return Infos(node.outputs.size(), {.cause = cause});
}

void Inference::store(const Node& node, TensorId id, TensorInfo info, int inherited_cause) {
  const int own_cause = info.cause;
  info.cause = stronger(own_cause, inherited_cause);
  use_notes(id, info);
  if (is_settled(info)) {
    if (!lacks_values(info) && !info.items) info.cause = -1;
  } else if (info.cause < 0) {
    info.cause =
        add_cause(ShapeCause::kData,
                  fmt::format("the size of the output of {} depends on the data; tune a typical "
                              "size with --workload",
                              node.label()));
  }
  if (info.values) folded_elements_ += info.values->size();
  if (info.values && info.values->size() > 2 * kMaxRank) charge(info.values->size() / 64);
  if (info.items) charge(info.items->size());
  shaped_.tensors[id] = std::move(info);
}

void Inference::use_notes(TensorId id, TensorInfo& info) {
  const Tensor& tensor = graph_.tensors[id];
  if (info.type == DataType::kUnknown) info.type = tensor.declared_type;
  if (!tensor.declared_shape || info.notes_stale || info.items) return;
  const std::vector<DeclaredDim>& note = *tensor.declared_shape;
  if (info.shape && contradicts(note, *info.shape)) {
    info.notes_stale = !info.constant;
    return;
  }
  if (info.has_shape()) return;
  // The notes of a model whose input was made dynamic afterwards still show the old extents.
  if (info.cause >= 0 && shaped_.causes[info.cause].kind == ShapeCause::kInput) return;
  const bool fixed = std::ranges::all_of(note, [](const auto& dim) { return dim.extent.known(); });
  if (fixed && bound_.dynamic_batch != 1 && !info.constant) return;
  Shape shape = info.shape.value_or(Shape(note.size()));
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis].known()) continue;
    const auto symbol = bound_.symbols.find(note[axis].symbol);
    shape[axis] = symbol == bound_.symbols.end() ? note[axis].extent : symbol->second;
  }
  check_size(shape);
  if (bound_.has_open_extents && !has_open_extents(tensor) && !info.constant) {
    if (doubtful_note_ == kAbsent) doubtful_note_ = id;
  }
  info.shape = std::move(shape);
}

/// With a stride of 1 a convolution's output, known from a note, gives its input exactly.
void Inference::recover_convolution_input(const Node& node) {
  const TensorInfo &weights = shaped_.info(node.input(1)), &output = shaped_.info(node.output(0));
  if (node.input(0) == kAbsent || !weights.has_shape() || !output.has_shape()) return;
  TensorInfo& input = shaped_.tensors[node.input(0)];
  const size_t rank = weights.shape->size();
  if (input.has_shape() || input.items || output.shape->size() != rank) return;
  if (input.shape && input.shape->size() != rank) return;
  try {
    const Window window = convolution_window(node, Shape(rank), *weights.shape);
    Shape shape{output.shape->front(), (*weights.shape)[1] * node.integer("group", 1)};
    for (const WindowAxis& axis : window) {
      const Dim positions = (*output.shape)[shape.size()];
      const Dim lost = (axis.filter - 1) * axis.dilation - axis.pad_before - axis.pad_after;
      shape.push_back(positions + (lost.known() ? lost : 0));
      if (axis.stride != 1 || *shape.back() < 1) return;
    }
    if (*shape[1] < 1) return;
    check_size(shape);
    input.shape = std::move(shape);
  } catch (const ShapeConflict&) {
    // The layer is skipped for its unknown input.
  }
}

ShapedGraph infer_shapes(const Graph& graph, std::span<const InputShape> inputs,
                         std::optional<int64_t> batch) {
  const BoundInputs bound = bind_inputs(graph, inputs, batch);
  for (const TensorInfo& input : bound.inputs) {
    if (input.shape) check_size(*input.shape);
  }
  if (!bound.rebatch) return Inference(graph, bound, nullptr).run();
  const BoundInputs as_exported = bind_inputs(graph, inputs, bound.rebatch->from);
  const ShapedGraph exported = Inference(graph, as_exported, nullptr).run();
  return Inference(graph, bound, &exported).run();
}

}  // namespace hone
