// Groups the exact workloads of many buckets into a few ranged ones, which are then tuned.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "workload/workload.h"

namespace hone::sizes {

/// Workloads that differ only in sizes share a range if those are close, as a kernel is tuned for
/// its range's top.
class RangeGrouper {
 public:
  /// One that is never added with `may_share` stands for itself.
  void add(const Workload& exact, bool may_share);
  /// Call once, after the last `add`.
  void group();

  /// Each once, in the order in which they were added.
  const std::vector<Workload>& exact() const { return exact_; }
  const Workload& range_of(const Workload& exact) const {
    return ranges_[index_of_.at(to_key(exact))];
  }

 private:
  std::vector<Workload> exact_, ranges_;
  std::vector<bool> may_share_;
  std::map<std::string, size_t> index_of_;
};

}  // namespace hone::sizes
