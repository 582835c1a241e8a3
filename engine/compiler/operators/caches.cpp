// The operator with which graph/sizes adds a pass's tokens to a decoder's cache.
#include "engine/compiler/operators/table.h"

namespace hone::engine {
namespace {

Value append_rule(const Operation& op) {
  if (!op.build.plan.model->sizes) bad_input("the engine has no such operator");
  const auto type = static_cast<DataType>(op.node.integer("type", 0));
  Value whole = op.build.allocate(StorageKind::kCache, type, op.shape());
  whole.stored_as = std::exchange(whole.type, op.type());
  const size_t axis = op.axis(0, whole.rank());
  const auto tokens = whole.shape.begin() + axis;
  op.build.plan.caches.push_back({std::string(op.node.text("cache")), whole.view()->storage,
                                  element_count({whole.shape.begin(), tokens}),
                                  element_count({tokens + 1, whole.shape.end()})});
  op.build.put_shifted(op.input(0), whole, axis, op.input(1));
  return whole;
}

}  // namespace

void add_cache_rules(Rules& rules) {
  add_rule(rules, {sizes::kAppendOp}, append_rule,
           {integer_attribute("axis"), integer_attribute("type"), integer_attribute("shape"),
            text_attribute("cache", {})});
}

}  // namespace hone::engine
