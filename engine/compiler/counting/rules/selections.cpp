// The operators whose data decides how much they give.
#include <algorithm>

#include "engine/compiler/counting/row_demand.h"
#include "engine/compiler/counting/site.h"
#include "engine/compiler/ir/view.h"

namespace hone::engine::counting {
namespace {

/// A list of bools: whether each element, padding too, is live and not zero.
TensorId true_elements(Site& site, const Padded& x) {
  return site.flat(site.both(site.cast(x.id, DataType::kBool), site.live(x.extents)));
}

std::vector<Padded> non_zero(Site& site) {
  const Padded x = site.operand(0);
  const Padded places = site.chosen(true_elements(site, x));
  Integers bounds = x.rank() == 0 ? Integers{1} : bounds_of(x.extents), strides(bounds.size(), 1);
  for (int64_t& bound : bounds) bound = std::max<int64_t>(bound, 1);
  for (size_t axis = bounds.size() - 1; axis > 0; --axis)
    strides[axis - 1] = strides[axis] * bounds[axis];
  const auto column = [&](const Integers& values) {
    return site.reshaped(site.list(values), {std::ssize(values), 1});
  };
  const TensorId rows =
      site.add("Mod", {site.add("Div", {places.id, column(strides)}), column(bounds)});
  return {{rows, {std::ssize(bounds), places.extents[0]}}};
}

std::vector<Padded> compress(Site& site) {
  Padded x = site.operand(0), condition = site.operand(1);
  if (condition.rank() != 1) conflict("its condition is not a list");
  if (site.node.find("axis") == nullptr) x = {site.compacted(x), {site.product_of(x.extents)}};
  const size_t axis = site.axis(0, x.rank());
  condition = site.fitted(condition.id, {site.smaller(condition.extents[0], x.extents[axis])});
  const Padded places = site.chosen(true_elements(site, condition));
  x.extents[axis] = places.extents[0];
  return {{site.take(x.id, axis, places.id), x.extents}};
}

/// The most boxes that one class of one image can give.
int64_t most_selected(Site& site, int64_t boxes) {
  if (!site.has(2)) return 0;
  if (site.find_sizes(2))
    boxes = static_cast<int64_t>(
        std::clamp<Scalar>(site.size("", 2).most, 0, static_cast<Scalar>(boxes)));
  return std::min(boxes, rows_needed(site.rewrite.shaped, site.node.output(0)).value_or(boxes));
}

TensorId single_input(Site& site, size_t slot) {
  const Padded x = site.operand(slot);
  if (x.is_counted() || element_count(bounds_of(x.extents)) != 1)
    conflict("its input {} must be one number", slot + 1);
  return site.reshaped(x.id, {});
}

/// For each image and class, the boxes that stay, best first, and then -1.
TensorId survivors(Site& site, const Padded& boxes, const Padded& scores, int64_t most) {
  const Integers bounds = bounds_of(scores.extents);
  const DataType type = site.facts(scores.id).type;
  TensorId passes = site.both(site.constant(1, DataType::kBool), site.live(scores.extents));
  if (site.has(4))
    passes = site.both(passes, site.add("Greater", {scores.id, single_input(site, 4)}));
  passes = site.expanded(passes, bounds);
  const TensorId keys = site.add(
      "Where", {passes, scores.id, site.constant(-std::numeric_limits<Scalar>::infinity(), type)});
  const TensorId count =
      site.add("ReduceSum", {site.cast(passes, DataType::kInt32), site.list({2})});
  const TensorId overlap = site.has(3) ? single_input(site, 3) : site.constant(0, DataType::kFloat);
  return site.add(
      "hone.Suppress",
      {boxes.id, site.top(keys, 2, bounds[2], true)[1], count, single_input(site, 2), overlap},
      {with_integer("most", most),
       with_integer("centred", site.node.integer("center_point_box", 0))});
}

std::vector<Padded> non_max_suppression(Site& site) {
  Padded boxes = site.operand(0);
  const Padded scores = site.operand(1);
  if (boxes.rank() != 3 || scores.rank() != 3 || boxes.extents[2] != 4)
    conflict("its boxes or scores have the wrong shape");
  const Sizes wanted{scores.extents[0], scores.extents[2], 4};
  for (const size_t axis : {0, 1})
    site.require(site.equal(boxes.extents[axis], wanted[axis]),
                 "its boxes and scores differ in number");
  boxes = site.fitted(boxes.id, wanted);
  const Integers bounds = bounds_of(scores.extents);
  const int64_t most = most_selected(site, bounds[2]);
  if (most == 0 || element_count(bounds) == 0)
    return {{site.reshaped(site.list({}), {0, 3}), {0, 3}}};

  const TensorId kept = site.flat(survivors(site, boxes, scores, most));
  const Padded places = site.chosen(site.add("GreaterOrEqual", {kept, site.whole(0)}));
  const TensorId row = site.add("Div", {places.id, site.whole(most)}),
                 classes = site.whole(bounds[1]);
  const TensorIds columns{site.add("Div", {row, classes}), site.add("Mod", {row, classes}),
                          site.take(kept, 0, places.id)};
  return {{site.stack(columns, 1), {places.extents[0], 3}}};
}

}  // namespace

void add_selection_rules(CountedRules& rules) {
  rules["NonZero"] = non_zero;
  rules["Compress"] = compress;
  rules["NonMaxSuppression"] = non_max_suppression;
}

}  // namespace hone::engine::counting
