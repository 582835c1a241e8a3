// A ranged workload, such as `dense m=65..128 ...`, is one kernel for all the exact workloads whose
// free sizes lie in its ranges. An exact workload counts here as a range of one.
#pragma once

#include <optional>
#include <vector>

#include "workload/recipe.h"
#include "workload/workload.h"

namespace hone {

struct SizeRange {
  std::string_view name;
  int64_t least = 1, most = 1;
  bool varies() const { return least < most; }
};

/// Each of its operator's free sizes, in order.
std::vector<SizeRange> size_ranges(const Workload& workload);

/// The exact workload with a value for each free size. Throws kBadInput if one is out of range.
Workload at_sizes(const Workload& range, std::span<const int64_t> values);

/// Whether every size of `other` is one of `range`, and all else is the same.
bool covers(const Workload& range, const Workload& other);
/// The least range that covers both; nothing if they differ in more than free sizes.
std::optional<Workload> spanning(const Workload& a, const Workload& b);

/// The same range in another precision.
Workload in_precision(const Workload& workload, Precision precision);
/// The operator's summary of the top, and the ranges.
std::string summary(const Workload& workload);

/// Such as "batch=1 m=100".
std::string sizes_text(const Workload& exact);

/// The exact workloads below the top at which a kernel is validated: the bottom, then seeded ones
/// between and, if several sizes vary, each of those alone at its least.
std::vector<Workload> sizes_to_check(const Workload& range);

/// From a recipe of a range that covers `other`, the one for `other`. Its source, binary, packed
/// buffer and workspace are the same.
Recipe recipe_at(Recipe recipe, const Workload& other);

}  // namespace hone
