#include "graph/sizes/axis.h"

#include <algorithm>

namespace hone::sizes {
namespace {

Run nested_in(const Run& outer, const Run& full) {
  return {outer.live * full.live, outer.top * full.top};
}

/// Each full run becomes a part of the run outside it.
std::vector<Run> fewest_runs(const Axis& axis) {
  std::vector<Run> runs;
  for (const Run& run : axis.runs) {
    if (run.is_padded() || runs.empty()) {
      runs.push_back({run.live, run.top});
    } else {
      runs.back() = nested_in(runs.back(), run);
    }
  }
  return runs;
}

bool lie_alike(const std::vector<Run>& left, const std::vector<Run>& right) {
  return std::ranges::equal(
      left, right, [](const Run& x, const Run& y) { return x.top == y.top && x.live == y.live; });
}

/// Takes runs of `wanted` positions in all from the back of `left`.
std::optional<Axis> take_inner(std::vector<Run>& left, int64_t wanted) {
  std::vector<Run> taken;
  while (wanted != 1) {
    if (left.empty()) return std::nullopt;
    const Run inner = left.back();
    left.pop_back();
    if (wanted % inner.top == 0) {
      taken.insert(taken.begin(), inner);
      wanted /= inner.top;
    } else if (inner.top % wanted == 0) {
      const Run part = Run::full(std::exchange(wanted, 1));
      left.push_back({quotient(inner.live, part.live), inner.top / part.top});
      if (left.back().live * part.live != inner.live) return std::nullopt;
      taken.insert(taken.begin(), part);
    } else if (!inner.is_padded() && !left.empty()) {
      left.back() = nested_in(left.back(), inner);
    } else {
      return std::nullopt;
    }
  }
  return Axis(taken);
}

}  // namespace

Axis::Axis(const std::vector<Run>& all) {
  for (const Run& run : all) {
    if (run.live.is(1)) continue;
    if (!run.is_padded() && !runs.empty() && !runs.back().is_padded()) {
      runs.back() = nested_in(runs.back(), run);
    } else {
      runs.push_back(run);
    }
  }
}

Axis Axis::of(const Size& live, Padding padding) {
  return Axis({Run{live, *to_dim(live.top()), padding}});
}

int64_t Axis::top() const {
  int64_t top = 1;
  for (const Run& run : runs) top *= run.top;
  return top;
}

Size Axis::live() const {
  Size live = 1;
  for (const Run& run : runs) live = live * run.live;
  return live;
}

bool Axis::is_padded() const { return std::ranges::any_of(runs, &Run::is_padded); }

bool Axis::is_prefix() const {
  return runs.empty() || std::none_of(runs.begin() + 1, runs.end(), std::mem_fn(&Run::is_padded));
}

bool Axis::holds(std::initializer_list<Padding> paddings) const {
  return std::ranges::all_of(runs, [&](const Run& run) {
    return !run.is_padded() || std::ranges::count(paddings, run.padding) != 0;
  });
}

VariableSet Axis::variables() const {
  VariableSet variables;
  for (const Run& run : runs) variables.merge(run.live.variables());
  return variables;
}

Axis Axis::with(Padding padding) const {
  Axis axis = *this;
  for (Run& run : axis.runs) run.padding = padding;
  return axis;
}

Axis Axis::mapped() const {
  Axis axis = *this;
  for (Run& run : axis.runs) {
    if (!run.repeats()) run.padding = Padding::kAnything;
  }
  return axis;
}

std::optional<Axis> combined(const Axis& left, const Axis& right) {
  if (!lie_alike(left.runs, right.runs)) {
    if (!lie_alike(fewest_runs(left), fewest_runs(right))) return std::nullopt;
    return left.with(Padding::kAnything);
  }
  Axis both = left.mapped();
  for (size_t i = 0; i < both.runs.size(); ++i) {
    Padding& padding = both.runs[i].padding;
    if (!right.runs[i].repeats()) padding = Padding::kAnything;
    if (padding == Padding::kLevel) padding = right.runs[i].padding;
  }
  return both;
}

Axis flattened(std::span<const Axis> axes) {
  std::vector<Run> runs;
  for (const Axis& axis : axes) runs.insert(runs.end(), axis.runs.begin(), axis.runs.end());
  return Axis(runs);
}

std::optional<Axes> regrouped(const Axes& axes, const Integers& tops) {
  std::vector<Run> left = flattened(axes).runs;
  Axes result(tops.size());
  for (size_t axis = tops.size(); axis-- > 0;) {
    std::optional<Axis> taken = take_inner(left, tops[axis]);
    if (!taken) return std::nullopt;
    result[axis] = std::move(*taken);
  }
  return left.empty() ? std::optional(result) : std::nullopt;
}

Axes mapped(Axes axes) {
  for (Axis& axis : axes) axis = axis.mapped();
  return axes;
}

Integers tops_of(const Axes& axes) {
  Integers tops;
  for (const Axis& axis : axes) tops.push_back(axis.top());
  return tops;
}

bool Operand::is_padded() const { return std::ranges::any_of(axes, &Axis::is_padded); }

}  // namespace hone::sizes
