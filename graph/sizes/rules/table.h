// The padding rules. An operator with none runs only at exact sizes.
#pragma once

#include "graph/sizes/site.h"

namespace hone::sizes {

using PaddingRule = void (*)(Site& site);

class PaddingRules {
 public:
  void add(std::initializer_list<std::string_view> ops, PaddingRule rule) {
    for (const std::string_view op : ops) rules_[op] = rule;
  }
  /// Null for an operator with none.
  PaddingRule find(std::string_view op) const {
    const auto found = rules_.find(op);
    return found == rules_.end() ? nullptr : found->second;
  }

 private:
  std::map<std::string_view, PaddingRule> rules_;
};

const PaddingRules& padding_rules();

void add_pointwise_rules(PaddingRules& rules);
void add_view_rules(PaddingRules& rules);
void add_piece_rules(PaddingRules& rules);
void add_lookup_rules(PaddingRules& rules);
void add_row_rules(PaddingRules& rules);
void add_window_rules(PaddingRules& rules);
void add_resampling_rules(PaddingRules& rules);
void add_contraction_rules(PaddingRules& rules);

}  // namespace hone::sizes
