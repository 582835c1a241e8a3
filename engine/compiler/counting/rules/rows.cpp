// Operators that work along axes, and must not see the padding there.
#include "engine/compiler/counting/site.h"
#include "engine/compiler/ir/view.h"
#include "graph/model/element_types.h"

namespace hone::engine::counting {
namespace {

/// What the node does not notice among its terms, if there is such a value.
std::optional<Scalar> neutral_term(const Node& node, DataType type) {
  if (node.op == "ReduceMax") return range_of(type).first;
  if (node.op == "ReduceMin") return range_of(type).second;
  if (node.op == "ReduceProd") return 1;
  if (node.is({"ReduceSum", "ReduceL1", "ReduceL2", "ReduceSumSquare", "ReduceLogSum"})) return 0;
  return std::nullopt;
}

std::vector<Padded> reduce(Site& site) {
  const Node& node = site.node;
  const Padded x = site.operand(0);
  Integers axes =
      node.op.starts_with("Arg") ? Integers{node.integer("axis", 0)} : site.integers("axes", 1);
  if (axes.empty() && node.integer("noop_with_empty_axes", 0) == 0) axes = all_axes(x.rank());
  const std::vector<bool> reduced = axis_set(axes, x.rank());
  const std::optional<Scalar> neutral = neutral_term(node, site.facts(x.id).type);
  if (!neutral && site.live(x.extents, reduced) != kAbsent)
    conflict("it works along an axis whose extent the data decides");
  Sizes extents;
  for (size_t axis = 0; axis < x.rank(); ++axis) {
    if (!reduced[axis] || node.integer("keepdims", 1) != 0)
      extents.push_back(reduced[axis] ? 1 : x.extents[axis]);
  }
  TensorIds inputs{site.masked(x, neutral.value_or(0), reduced)};
  if (site.has(1)) inputs.push_back(site.stand_in(site.input(1)));
  return {{site.add_same(inputs), extents}};
}

std::vector<Padded> softmax(Site& site) {
  const Padded x = site.operand(0);
  const bool joins_axes = site.node.opset < 13;
  const size_t first = site.axis(joins_axes ? 1 : -1, x.rank());
  for (size_t axis = first; axis < (joins_axes ? x.rank() : first + 1); ++axis) {
    if (!x.extents[axis].is_fixed())
      conflict("it works along an axis whose extent the data decides");
  }
  return {{site.add_same({x.id}), x.extents}};
}

std::vector<Padded> running_sum(Site& site) {
  const Padded x = site.operand(0);
  return {{site.add_same({site.masked(x, 0), site.stand_in(site.input(1))}), x.extents}};
}

/// The padding sorts last, as equal values keep their order and a NaN is the greatest.
std::vector<Padded> top_k(Site& site) {
  const Padded x = site.operand(0);
  const size_t axis = site.axis(-1, x.rank());
  const Size asked = site.as_extent(site.size("k", 1));
  site.require(site.at_most(asked, x.extents[axis]), "it takes more values than there are");
  Sizes extents = x.extents;
  extents[axis] = site.smaller(asked, x.extents[axis]);
  const DataType type = site.facts(x.id).type;
  const bool largest = site.node.integer("largest", 1) != 0;
  const Scalar greatest =
      is_float(type) ? std::numeric_limits<Scalar>::quiet_NaN() : range_of(type).second;
  const TensorIds found = site.top(site.masked(x, largest ? range_of(type).first : greatest), axis,
                                   extents[axis].bound(), largest);
  return {{found[0], extents}, {found[1], extents}};
}

}  // namespace

void add_row_rules(CountedRules& rules) {
  for (const char* op :
       {"ReduceMax", "ReduceMin", "ReduceProd", "ReduceSum", "ReduceL1", "ReduceL2",
        "ReduceSumSquare", "ReduceLogSum", "ReduceMean", "ReduceLogSumExp", "ArgMax", "ArgMin"}) {
    rules[op] = reduce;
  }
  for (const char* op : {"Softmax", "LogSoftmax", "Hardmax"}) rules[op] = softmax;
  rules["CumSum"] = running_sum;
  rules["TopK"] = top_k;
}

}  // namespace hone::engine::counting
