#include "graph/sizes/ranges.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <map>
#include <set>

#include "graph/options.h"
#include "workload/range.h"

namespace hone::sizes {
namespace {

/// Products of up to so many rows are bound by reading their weights.
constexpr int64_t kFewRows = 16;
/// The largest sizes take the most time, so each of these doublings is a range of its own.
constexpr int kFineDoublings = 3;
/// A product of so many rows fills a GPU once or a few times, so its best tile changes quickly.
constexpr ExtentRange kRowsOfFewWaves{513, 16384};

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

/// Workloads that differ here differ in more than their sizes.
std::string kind_of(const Workload& workload) {
  std::string kind(workload.op().name());
  for (const Parameter& each : workload.signature().parameters) {
    kind +=
        fmt::format(" {} {}", each.name, each.role == ParameterRole::kConstant ? each.bytes() : 0);
  }
  return kind;
}

int doublings(int64_t size) { return static_cast<int>(std::bit_width<uint64_t>(size - 1)); }

/// 0 for 5 or 6, and 1 for 7 or 8.
int half_of_doubling(int64_t size) { return 4 * size > int64_t{3} << doublings(size) ? 1 : 0; }

/// Which of its family's ranges holds a size. `below` counts the doublings from it to the greatest.
int step_of(const SizeRange& size, int below, bool is_only_size) {
  const bool counts_rows = size.name == "m" || size.name == "n";
  if (size.most == 1 && (size.name == "q" || (counts_rows && is_only_size))) return -1;
  if (size.name == "m" && size.most <= kFewRows) return -2;
  if (counts_rows && is_only_size) {
    const bool is_halved =
        size.name == "m" ? size.most >= kRowsOfFewWaves.least && size.most <= kRowsOfFewWaves.most
                         : below == 0 && size.most > 8;
    if (is_halved) return -3 - 2 * below - half_of_doubling(size.most);
    return below < kFineDoublings ? below : std::min((below + kFineDoublings) / 2, 5);
  }
  if (size.name == "rows")
    return std::min(below / 4, 2);  // A norm's time is in its memory traffic.
  return std::min(below / 2, size.name == "h" || size.name == "w" ? 1 : 2);
}

std::vector<int> cell_of(const Workload& workload, const std::vector<SizeRange>& family) {
  const bool is_only_size = std::ranges::count_if(family, &SizeRange::varies) == 1;
  std::vector<int> cell;
  for (const SizeRange& size : size_ranges(workload)) {
    const int below = doublings(family[cell.size()].most) - doublings(size.most);
    cell.push_back(step_of(size, below, is_only_size));
  }
  return cell;
}

/// Down to the next smaller of each size's `values`, so that ranges leave no gaps between buckets.
Workload without_gaps(const Workload& range, const std::vector<std::set<int64_t>>& values) {
  std::vector<int64_t> least;
  for (const SizeRange& size : size_ranges(range)) {
    const std::set<int64_t>& all = values[least.size()];
    const auto own = all.find(size.least);
    least.push_back(own == all.begin() ? size.least : *std::prev(own) + 1);
  }
  Workload wider(range.top(), least);
  return covers(wider, range) ? wider : range;
}

void divide(const Group& family, const std::vector<Workload>& exact,
            std::vector<Workload>& ranges) {
  const std::vector<SizeRange> whole = size_ranges(family.range);
  std::vector<std::set<int64_t>> values(whole.size());
  std::map<std::vector<int>, std::vector<Group>> cells;
  for (const size_t index : family.members) {
    join_group(cells[cell_of(exact[index], whole)], exact[index], index);
    for (size_t i = 0; const SizeRange& size : size_ranges(exact[index]))
      values[i++].insert(size.most);
  }
  for (const auto& cell : cells) {
    for (const Group& group : cell.second) {
      const Workload range = without_gaps(group.range, values);
      for (const size_t index : group.members) ranges[index] = range;
    }
  }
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
  std::map<std::string, std::vector<Group>> families;
  for (const auto& [volume, index] : order) {
    join_group(families[kind_of(exact_[index])], exact_[index], index);
  }
  ranges_ = exact_;
  for (const auto& kind : families) {
    for (const Group& family : kind.second) divide(family, exact_, ranges_);
  }
}

}  // namespace hone::sizes
