#include "graph/sizes/ranges.h"

#include <algorithm>
#include <bit>
#include <map>

#include "workload/range.h"

namespace hone::sizes {
namespace {

/// Products of up to so many rows are bound by reading their weights.
constexpr int64_t kFewRows = 16;
/// The largest sizes take the most time, so each of these doublings is a range of its own.
constexpr int kFineDoublings = 4;

struct Group {
  Workload range;
  std::vector<size_t> members;
};

double volume_of(const Workload& workload) {
  double volume = 1;
  for (const SizeRange& size : size_ranges(workload)) volume *= static_cast<double>(size.most);
  return volume;
}

void join_group(std::vector<Group>& groups, const Workload& workload, size_t index) {
  for (Group& group : groups) {
    if (!covers(group.range, workload)) {
      std::optional<Workload> wider = spanning(group.range, workload);
      if (!wider) continue;
      group.range = std::move(*wider);
    }
    return group.members.push_back(index);
  }
  groups.push_back({workload, {index}});
}

/// Workloads of a family with the same numbers here share a range.
std::vector<int> cell_of(const Workload& workload, const std::vector<SizeRange>& family) {
  const bool is_only_size = std::ranges::count_if(family, &SizeRange::varies) == 1;
  const auto doublings = [](int64_t size) {
    return static_cast<int>(std::bit_width<uint64_t>(size - 1));
  };
  std::vector<int> cell;
  for (const SizeRange& size : size_ranges(workload)) {
    const int below = doublings(family[cell.size()].most) - doublings(size.most);
    if (size.most == 1 && (is_only_size || size.name == "q")) {
      cell.push_back(-1);
    } else if (size.name == "m" && size.most <= kFewRows) {
      cell.push_back(-2);
    } else if (is_only_size) {
      cell.push_back(below < kFineDoublings ? below : (below + kFineDoublings) / 2);
    } else {
      cell.push_back(std::min(below / 2, 2));
    }
  }
  return cell;
}

}  // namespace

void RangeGrouper::add(const Workload& exact, bool may_share) {
  const auto [entry, added] = index_of_.try_emplace(to_key(exact), exact_.size());
  if (added) {
    exact_.push_back(exact);
    may_share_.push_back(false);
  }
  if (may_share) may_share_[entry->second] = true;
}

void RangeGrouper::group() {
  // From the largest, whose strides say the most.
  std::vector<std::pair<double, size_t>> order;
  for (size_t index = 0; index < exact_.size(); ++index) {
    if (may_share_[index]) order.emplace_back(-volume_of(exact_[index]), index);
  }
  std::ranges::sort(order);
  std::vector<Group> families;
  for (const auto& [volume, index] : order) join_group(families, exact_[index], index);

  ranges_ = exact_;
  for (const Group& family : families) {
    std::map<std::vector<int>, std::vector<Group>> cells;
    for (const size_t index : family.members) {
      join_group(cells[cell_of(exact_[index], size_ranges(family.range))], exact_[index], index);
    }
    for (const auto& cell : cells) {
      for (const Group& group : cell.second) {
        for (const size_t index : group.members) ranges_[index] = group.range;
      }
    }
  }
}

}  // namespace hone::sizes
