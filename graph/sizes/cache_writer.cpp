#include "graph/sizes/cache_writer.h"

#include <algorithm>

namespace hone::sizes {

bool CacheWriter::holds(TensorId input) const {
  return std::ranges::count(space_.caches, input, &Past::input) != 0;
}

const Past* CacheWriter::added_to_by(const Node& node) const {
  for (const TensorId id : node.inputs) {
    if (id == kAbsent || node.op == "Shape") continue;
    const auto found = std::ranges::find(space_.caches, padder_.facts[id].operand.id, &Past::input);
    if (found == space_.caches.end()) continue;
    if (node.op == "Concat") return &*found;
    bad_input("{} cannot keep a cache: {}", node.label(), node.why_whole);
  }
  return nullptr;
}

bool CacheWriter::hands_on(const Node& node) {
  if (!node.is({"Identity", "Concat"}) || node.inputs.size() != 1 || node.input(0) == kAbsent) {
    return false;
  }
  const Operand& source = padder_.facts[node.input(0)].operand;
  if (!holds(source.id)) return false;
  padder_.facts[node.output(0)].operand = source;
  return true;
}

/// A cache holds zeros past its tokens, and so the padding of the new ones is written as zeros.
void CacheWriter::append(Site& site, const Past& past) {
  Operand &before = site.operand(0), &fresh = site.operand(1);
  CacheUse use{space_.inputs.at(past.input)[past.axis].variables.at(0)};
  for (size_t axis = 0; axis < fresh.rank(); ++axis) {
    fresh = site.write.compacted(fresh, axis);
    if (axis == past.axis) continue;
    use.others.push_back(fresh.axes[axis].live());
    site.require_equal(use.others.back(), before.axes[axis].live());
  }
  fresh = site.write.filled(fresh, past.axis, 0);
  const Size length = before.axes[past.axis].live();
  use.tokens = length + fresh.axes[past.axis].live();
  if (!use_) use_ = use;
  site.require_equal(use.tokens, use_->tokens);
  const TensorInfo& form = forms_.at(past.input);
  const Integers room = extents_of(form.shape.value());
  Operand all{site.write.add(kAppendOp, {fresh.id, site.write.size(length)},
                             {with_integer("axis", static_cast<int64_t>(past.axis)),
                              with_integer("type", static_cast<int64_t>(form.type)),
                              {"shape", {.integers = room}},
                              {"cache", {.text = padder_.model.tensor_name(past.input)}}}),
              fresh.type};
  for (size_t axis = 0; axis < fresh.rank(); ++axis) {
    all.axes.push_back(axis == past.axis ? Axis::of(use.tokens, Padding::kZeros)
                                         : fresh.axes[axis].with(Padding::kAnything));
    const int64_t top = all.axes[axis].top();
    if (top != room[axis]) all.id = site.write.slice(all.id, axis, 0, top);
  }
  site.replace(all);
}

}  // namespace hone::sizes
