// What each operator computes, as values. A rule throws kBadInput for a form that it lacks.
#pragma once

#include "engine/compiler/lowering/builder.h"
#include "graph/model/known_attributes.h"

namespace hone::engine {

/// One node, as its rule sees it.
struct Operation {
  Builder& build;
  const ShapedGraph& shaped;
  const Node& node;
  std::function<Value(TensorId)> value_of;
  DataType stored_as;          ///< What the first output is best stored as.
  std::optional<Value> place;  ///< Where it will be stored, if that is settled.

  bool has(size_t index) const { return node.input(index) != kAbsent; }
  Value input(size_t index) const;
  Value input_or(size_t index, const Value& fallback) const {
    return has(index) ? input(index) : fallback;
  }
  /// Whether anything reads one of its outputs.
  bool gives(size_t index) const;
  /// Of an input that must be known ahead.
  const Values& values(size_t index) const;
  /// A list that older opsets give as an attribute, and newer ones as an input. Empty if neither.
  Integers list(std::string_view attribute, size_t index) const;
  size_t axis(int64_t fallback, size_t rank) const;

  /// Of the first output.
  Integers shape() const { return extents_of(*shaped.info(node.output(0)).shape); }
  DataType type() const { return shaped.info(node.output(0)).type; }
};

struct Rule {
  /// Gives a value for each of the node's leading outputs. Empty for an operator that runs only as
  /// a layer, or on constants.
  std::function<std::vector<Value>(const Operation&)> lower;
  std::vector<KnownAttribute> attributes;
};
using Rules = std::map<std::string, Rule, std::less<>>;

void add_rule(Rules& rules, std::initializer_list<std::string_view> ops,
              const std::function<Value(const Operation&)>& lower,
              const std::vector<KnownAttribute>& attributes = {});

void add_bitwise_rules(Rules& rules);
void add_cache_rules(Rules& rules);
void add_counted_rules(Rules& rules);
void add_cumulative_rules(Rules& rules);
void add_elementwise_rules(Rules& rules);
void add_indexing_rules(Rules& rules);
void add_mask_rules(Rules& rules);
void add_movement_rules(Rules& rules);
void add_normalisation_rules(Rules& rules);
void add_pooling_rules(Rules& rules);
void add_quantisation_rules(Rules& rules);
void add_reduction_rules(Rules& rules);
void add_region_rules(Rules& rules);
void add_resize_rules(Rules& rules);
void add_sampling_rules(Rules& rules);
void add_scatter_rules(Rules& rules);

/// Those of every operator with a sliding window, and `others`.
std::vector<KnownAttribute> window_attributes(std::vector<KnownAttribute> others);

/// Null for an operator that the engine lacks.
const Rule* find_rule(std::string_view op);

/// Why the node's result would not be what it asks for, were it lowered, fused or folded.
std::optional<std::string> unhonoured_request(const Node& node);

}  // namespace hone::engine
