#include "workload/range.h"

#include <fmt/format.h>

#include <algorithm>
#include <random>

#include "common/error.h"
#include "workload/size_formula.h"

namespace hone {
namespace {

std::vector<int64_t> ends_of(const std::vector<SizeRange>& ranges, int64_t SizeRange::*end) {
  std::vector<int64_t> values(ranges.size());
  std::ranges::transform(ranges, values.begin(), end);
  return values;
}

bool is_within(const SizeRange& inner, const SizeRange& outer) {
  return inner.name == outer.name && inner.least >= outer.least && inner.most <= outer.most;
}

void apply_rule(const SizeRule& rule, int64_t value, Kernel& kernel) {
  const auto element = [](auto& values, int index) -> auto& {
    if (index < 0 || index >= std::ssize(values)) bad_input("a recipe's size rule sets nothing");
    return values[static_cast<size_t>(index)];
  };
  if (rule.target == SizeRule::Target::kGrid) {
    element(kernel.grid, rule.axis) = value;
    return;
  }
  Argument& argument = element(kernel.arguments, rule.argument);
  if (auto* map = std::get_if<TensorMap>(&argument)) {
    element(rule.target == SizeRule::Target::kExtent ? map->extents : map->stride_bytes,
            rule.axis) = value;
  } else if (std::holds_alternative<int64_t>(argument)) {
    argument = value;
  } else {
    if (value < 0 || value >= kMaxBuffers) bad_input("a recipe's size rule names no buffer");
    argument = static_cast<Buffer>(value);
  }
}

}  // namespace

std::vector<SizeRange> size_ranges(const Workload& workload) {
  std::vector<SizeRange> ranges;
  for (const auto& [name, value] : workload.op().free_sizes()) {
    ranges.push_back(
        {name, workload.is_ranged() ? workload.least_sizes()[ranges.size()] : value, value});
  }
  return ranges;
}

Workload at_sizes(const Workload& range, std::span<const int64_t> values) {
  const std::vector<SizeRange> ranges = size_ranges(range);
  if (values.size() != ranges.size()) {
    bad_input("{} has {} free sizes, not {}", range.op().name(), ranges.size(), values.size());
  }
  for (size_t i = 0; i < ranges.size(); ++i) {
    const auto [name, least, most] = ranges[i];
    if (values[i] < least || values[i] > most) {
      bad_input("{}={} is outside {}..{}", name, values[i], least, most);
    }
  }
  return range.is_ranged() ? range.op().resized(values) : range;
}

bool covers(const Workload& range, const Workload& other) {
  if (!range.is_ranged() || range.op().name() != other.op().name()) return range == other;
  const std::vector<SizeRange> inner = size_ranges(other);
  if (!std::ranges::equal(inner, size_ranges(range), is_within)) return false;
  const auto agree_at = [&](int64_t SizeRange::*end) {
    const std::vector<int64_t> values = ends_of(inner, end);
    return at_sizes(range, values) == at_sizes(other, values);
  };
  return agree_at(&SizeRange::most) && (!other.is_ranged() || agree_at(&SizeRange::least));
}

std::optional<Workload> spanning(const Workload& a, const Workload& b) {
  if (a == b) return a;
  std::vector<SizeRange> ranges = size_ranges(a);
  const std::vector<SizeRange> others = size_ranges(b);
  if (ranges.empty() || a.op().name() != b.op().name() ||
      !std::ranges::equal(ranges, others, {}, &SizeRange::name, &SizeRange::name)) {
    return std::nullopt;
  }
  for (size_t i = 0; i < ranges.size(); ++i) {
    ranges[i].least = std::min(ranges[i].least, others[i].least);
    ranges[i].most = std::max(ranges[i].most, others[i].most);
  }
  const std::vector<int64_t> most = ends_of(ranges, &SizeRange::most);
  for (const Workload* model : {&a, &b}) {
    try {
      const Workload range(model->op().resized(most), ends_of(ranges, &SizeRange::least));
      if (covers(range, a) && covers(range, b)) return range;
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::kBadInput) throw;
    }
  }
  return std::nullopt;
}

Workload in_precision(const Workload& workload, Precision precision) {
  return {workload.op().in_precision(precision), ends_of(size_ranges(workload), &SizeRange::least)};
}

std::string summary(const Workload& workload) {
  std::string text = workload.op().summary();
  for (const SizeRange& each : size_ranges(workload)) {
    if (each.varies()) text += fmt::format(" {}={}..{}", each.name, each.least, each.most);
  }
  return text;
}

std::string sizes_text(const Workload& exact) {
  std::string text;
  for (const auto& [name, value] : exact.op().free_sizes()) {
    text += fmt::format("{}{}={}", text.empty() ? "" : " ", name, value);
  }
  return text;
}

std::vector<Workload> sizes_to_check(const Workload& range) {
  if (!range.is_ranged()) return {};
  const std::vector<SizeRange> ranges = size_ranges(range);
  const std::vector<int64_t> most = ends_of(ranges, &SizeRange::most);
  std::vector<Workload> chosen;
  const auto add = [&](const std::vector<int64_t>& values) {
    Workload exact = at_sizes(range, values);
    if (values != most && std::ranges::count(chosen, exact) == 0)
      chosen.push_back(std::move(exact));
  };
  add(ends_of(ranges, &SizeRange::least));
  const std::string& key = to_key(range);
  std::seed_seq seed(key.begin(), key.end());
  std::mt19937_64 random(seed);
  // Odd sizes end inside a tile. The later draws keep nearer the bottom, where few tiles are left.
  for (const int64_t share : {1, 1, 4, 16}) {
    std::vector<int64_t> values;
    for (const SizeRange& each : ranges) {
      const auto choices = static_cast<uint64_t>((each.most - each.least) / share + 1);
      const int64_t value = each.least + static_cast<int64_t>(random() % choices);
      values.push_back(chosen.size() % 2 == 1 ? std::min(value | 1, each.most) : value);
    }
    add(values);
  }
  for (size_t i = 0; i < ranges.size(); ++i) {
    std::vector<int64_t> values = most;
    values[i] = ranges[i].least;
    add(values);
  }
  return chosen;
}

Recipe recipe_at(Recipe recipe, const Workload& other) {
  const std::vector<FreeSize> sizes = other.op().free_sizes();
  for (Kernel& kernel : recipe.launch) {
    for (const SizeRule& rule : kernel.rules) {
      apply_rule(rule, evaluate_formula(rule.formula, sizes), kernel);
    }
    if (!other.is_ranged()) kernel.rules.clear();
  }
  recipe.workload = to_text(other);
  return recipe;
}

}  // namespace hone
