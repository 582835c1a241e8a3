#include "engine/compiler/operators/table.h"

#include <algorithm>

#include "graph/shapes/call.h"

namespace hone::engine {
namespace {

/// The operators that have no rule of their own: layers, and those that graph/shapes folds.
void add_ruleless_operators(Rules& rules) {
  const auto integer = [](std::string_view name) { return integer_attribute(name); };
  for (const char* op : {"Conv", "ConvInteger", "QLinearConv"}) {
    rules[op].attributes = window_attributes({integer("group")});
  }
  rules["ConvTranspose"].attributes =
      window_attributes({integer("group"), integer("output_padding"), integer("output_shape")});
  for (const char* op : {"Gemm", "com.microsoft.QGemm"}) {
    rules[op].attributes = {real_attribute("alpha"), real_attribute("beta"), integer("transA"),
                            integer("transB"), integer("broadcast")};
  }
  for (const char* op :
       {"MatMul", "MatMulInteger", "QLinearMatMul", "Size", "OptionalHasElement"}) {
    rules[op] = {};
  }
  rules["Constant"].attributes = {tensor_attribute("value"),     tensor_attribute("sparse_value"),
                                  real_attribute("value_float"), real_attribute("value_floats"),
                                  integer("value_int"),          integer("value_ints")};
  rules["Shape"].attributes = {integer("start"), integer("end")};
}

}  // namespace

Value Operation::input(size_t index) const {
  if (!has(index)) bad_input("it lacks input {}", index + 1);
  const TensorInfo& info = shaped.info(node.input(index));
  // A mask that is all true then has no axis to vary along.
  if (info.has_values() &&
      (info.values->size() == 1 ||
       (info.type == DataType::kBool && !info.values->empty() && info.uniform_value()))) {
    return number(info.values->front(), info.type, extents_of(*info.shape));
  }
  Value value = value_of(node.input(index));
  // What constants alone decide is computed once, and not in each pass.
  const bool hoisted = info.constant && !shaped.info(node.output(0)).constant && !value.is_leaf();
  return hoisted ? build.stored(value) : value;
}

bool Operation::gives(size_t index) const {
  if (node.output(index) == kAbsent) return false;
  const Tensor& tensor = shaped.graph->tensors[node.output(index)];
  return tensor.is_output || !tensor.readers.empty();
}

const Values& Operation::values(size_t index) const {
  const TensorInfo& info = shaped.info(node.input(index));
  if (!info.has_values()) bad_input("its input {} must be a constant inside the file", index + 1);
  return *info.values;
}

Integers Operation::list(std::string_view attribute, size_t index) const {
  if (!has(index)) return node.integers(attribute);
  Integers integers;
  for (const Scalar value : values(index)) integers.push_back(*to_dim(value));
  return integers;
}

size_t Operation::axis(int64_t fallback, size_t rank) const {
  return normal_axis(node.integer("axis", fallback), rank);
}

void add_rule(Rules& rules, std::initializer_list<std::string_view> ops,
              const std::function<Value(const Operation&)>& lower,
              const std::vector<KnownAttribute>& attributes) {
  for (const std::string_view op : ops) {
    rules[std::string(op)] = {
        [lower](const Operation& operation) { return std::vector{lower(operation)}; }, attributes};
  }
}

std::vector<KnownAttribute> window_attributes(std::vector<KnownAttribute> others) {
  others.push_back(text_attribute("auto_pad", {"NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"}));
  for (const char* name : {"kernel_shape", "strides", "dilations", "pads"}) {
    others.push_back(integer_attribute(name));
  }
  return others;
}

const Rule* find_rule(std::string_view op) {
  static const Rules kRules = [] {
    Rules rules;
    add_bitwise_rules(rules);
    add_cache_rules(rules);
    add_counted_rules(rules);
    add_cumulative_rules(rules);
    add_elementwise_rules(rules);
    add_indexing_rules(rules);
    add_mask_rules(rules);
    add_movement_rules(rules);
    add_normalisation_rules(rules);
    add_pooling_rules(rules);
    add_quantisation_rules(rules);
    add_reduction_rules(rules);
    add_region_rules(rules);
    add_resize_rules(rules);
    add_sampling_rules(rules);
    add_scatter_rules(rules);
    add_ruleless_operators(rules);
    return rules;
  }();
  const auto found = kRules.find(op);
  return found == kRules.end() ? nullptr : &found->second;
}

std::optional<std::string> unhonoured_request(const Node& node) {
  // Before it had training_mode, asking for the statistics was asking for training.
  if (node.op == "BatchNormalization" &&
      std::ssize(node.outputs) - std::ranges::count(node.outputs, kAbsent) > 1) {
    return "it is in training mode";
  }
  const Rule* rule = find_rule(node.op);
  return rule == nullptr ? std::nullopt : unhonoured_attribute(node, rule->attributes);
}

}  // namespace hone::engine
