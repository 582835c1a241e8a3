// Operators with indices. One in the padding must not fault, and one that reaches it must.
#include <algorithm>

#include "engine/compiler/counting/site.h"

namespace hone::engine::counting {
namespace {

/// For an axis that is padded to `room`: positions from its front, `room` for one that is outside
/// `extent`, and `idle` where an index is padding or its branch is not taken.
TensorId places_on(Site& site, const Padded& indices, const Size& extent, int64_t room,
                   int64_t idle) {
  TensorId places = site.cast(indices.id, DataType::kInt64);
  if (extent != room) {
    const TensorId length = site.tensor_of(extent), zero = site.whole(0);
    places = site.add(
        "Where", {site.add("Less", {places, zero}), site.add("Add", {places, length}), places});
    const TensorId inside =
        site.both(site.add("GreaterOrEqual", {places, zero}), site.add("Less", {places, length}));
    places = site.add("Where", {inside, places, site.whole(room)});
  }
  const TensorId counts = site.both(site.live(indices.extents), site.draft.taken);
  return counts == kAbsent ? places : site.add("Where", {counts, places, site.whole(idle)});
}

/// It also gives an empty axis of the data an element, for idle indices to read.
TensorId places_to_read(Site& site, Padded& data, size_t axis, const Padded& indices) {
  const int64_t room = std::max<int64_t>(data.extents[axis].bound(), 1);
  data.id = site.resized(data.id, axis, room);
  return places_on(site, indices, data.extents[axis], room, 0);
}

std::vector<Padded> gather(Site& site) {
  Padded data = site.operand(0);
  const Padded indices = site.operand(1);
  const size_t axis = site.axis(0, data.rank());
  const TensorId places = places_to_read(site, data, axis, indices);
  Sizes extents = data.extents;
  extents.insert(extents.erase(extents.begin() + static_cast<ptrdiff_t>(axis)),
                 indices.extents.begin(), indices.extents.end());
  return {{site.add_same({data.id, places}), extents}};
}

std::vector<Padded> gather_elements(Site& site) {
  Padded data = site.operand(0);
  const Padded indices = site.operand(1);
  if (data.rank() != indices.rank()) conflict("its data and indices differ in rank");
  const size_t axis = site.axis(0, data.rank());
  for (size_t other = 0; other < data.rank(); ++other) {
    if (other == axis) continue;
    site.require(site.at_most(indices.extents[other], data.extents[other]),
                 "its indices do not fit its data");
    data.id = site.resized(data.id, other, indices.extents[other].bound());
  }
  const TensorId places = places_to_read(site, data, axis, indices);
  return {{site.add_same({data.id, places}), indices.extents}};
}

/// Each position of the last axis of a GatherND's or a ScatterND's indices.
std::vector<Padded> columns_of(Site& site, const Padded& indices, const Padded& data) {
  if (indices.rank() == 0 || !indices.extents.back().is_fixed() || indices.extents.back() == 0 ||
      indices.extents.back().bound() > std::ssize(data.extents)) {
    conflict("its indices do not fit its data");
  }
  std::vector<Padded> columns(indices.extents.back().bound(), indices);
  for (int64_t i = 0; Padded & column : columns) {
    column.id = site.slice(indices.id, -1, i, i + 1);
    column.extents.back() = 1;
    ++i;
  }
  return columns;
}

/// Of what those indices pick.
Sizes picked_extents(const Padded& indices, const Padded& data) {
  Sizes extents(indices.extents.begin(), indices.extents.end() - 1);
  extents.insert(extents.end(), data.extents.begin() + indices.extents.back().bound(),
                 data.extents.end());
  return extents;
}

std::vector<Padded> gather_nd(Site& site) {
  if (site.node.integer("batch_dims", 0) != 0) conflict("it has batch axes");
  Padded data = site.operand(0);
  const Padded indices = site.operand(1);
  TensorIds places;
  for (const Padded& column : columns_of(site, indices, data)) {
    places.push_back(places_to_read(site, data, places.size(), column));
  }
  return {{site.add_same({data.id, site.concat(places, -1)}), picked_extents(indices, data)}};
}

/// Idle updates go to one more row of the data, which is then cut off.
std::vector<Padded> scatter_nd(Site& site) {
  Padded data = site.operand(0);
  const Padded indices = site.operand(1);
  TensorIds places;
  for (const Padded& column : columns_of(site, indices, data)) {
    if (!places.empty()) {
      places.push_back(places_to_read(site, data, places.size(), column));
      continue;
    }
    const int64_t rows = data.extents[0].bound();
    data.id = site.resized(data.id, 0, rows + 1);
    places.push_back(places_on(site, column, data.extents[0], rows + 1, rows));
  }
  const Sizes extents = picked_extents(indices, data);
  const TensorId updates =
      site.expanded(site.stretched(site.operand(2), extents), bounds_of(extents));
  return {site.fitted(site.add_same({data.id, site.concat(places, -1), updates}), data.extents)};
}

}  // namespace

void add_lookup_rules(CountedRules& rules) {
  rules["Gather"] = gather;
  rules["GatherElements"] = gather_elements;
  rules["GatherND"] = gather_nd;
  rules["ScatterND"] = scatter_nd;
}

}  // namespace hone::engine::counting
