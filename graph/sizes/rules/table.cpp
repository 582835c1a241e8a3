#include "graph/sizes/rules/table.h"

namespace hone::sizes {

const PaddingRules& padding_rules() {
  static const PaddingRules kRules = [] {
    PaddingRules rules;
    add_pointwise_rules(rules);
    add_view_rules(rules);
    add_piece_rules(rules);
    add_lookup_rules(rules);
    add_row_rules(rules);
    add_window_rules(rules);
    add_resampling_rules(rules);
    add_contraction_rules(rules);
    return rules;
  }();
  return kRules;
}

}  // namespace hone::sizes
