// One node that makes or reads tensors whose shapes the data decides, as its rule sees it.
#pragma once

#include "engine/compiler/counting/padded.h"

namespace hone::engine::counting {

/// What stands for the model's tensors, by their ids. Any other stands for itself.
struct StandIns {
  std::map<TensorId, Padded> tensors;
  std::map<TensorId, Sizes> lists;  ///< The elements of the small ones that are made from counts.
};

class Site : public PaddedWriter {
 public:
  Site(Draft& whole, const StandIns& known, NodeId id) : PaddedWriter(whole, id), known_(known) {}

  TensorId stand_in(TensorId original) const;
  Padded padded(TensorId original);
  Padded operand(size_t slot) { return padded(input(slot)); }
  /// Whether it is made from counts, and from constants that are known.
  bool is_list(size_t slot) const { return known_.lists.contains(node.input(slot)); }
  /// Those, or the values of constant integers.
  std::optional<Sizes> find_sizes(size_t slot);
  /// A list that older opsets give as an attribute, and newer ones as an input. Empty if neither.
  Sizes sizes(std::string_view attribute, size_t slot);
  /// The same, which must be constant.
  Integers integers(std::string_view attribute, size_t slot);
  /// The same, of one element.
  Size size(std::string_view attribute, size_t slot);
  size_t axis(int64_t fallback, size_t rank) const {
    return normal_axis(node.integer("axis", fallback), rank);
  }

 private:
  const StandIns& known_;
};

/// Gives a result for each of the node's outputs. What it cannot do throws ShapeConflict.
using CountedRule = std::vector<Padded> (*)(Site& site);
using CountedRules = std::map<std::string_view, CountedRule>;

void add_selection_rules(CountedRules& rules);
void add_elementwise_rules(CountedRules& rules);
void add_reshaping_rules(CountedRules& rules);
void add_piece_rules(CountedRules& rules);
void add_lookup_rules(CountedRules& rules);
void add_row_rules(CountedRules& rules);

/// Null if the operator takes no counted tensor.
CountedRule find_counted_rule(std::string_view op);

}  // namespace hone::engine::counting
