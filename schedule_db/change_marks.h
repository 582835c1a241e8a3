// Lets a cache tell, with no query, whether what it read of a workload may have changed. Any thread
// may read marks; the writer moves them, just after each commit.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <functional>
#include <numeric>

#include "workload/workload.h"

namespace hone {

class ChangeMarks {
 public:
  /// Workloads may share one, which costs a cache only a needless miss. A ranged one may answer
  /// for many others, so its slot counts as a change to all.
  static size_t slot_of(const Workload& workload) {
    if (workload.is_ranged()) return kRangesSlot;
    return std::hash<std::string>()(to_key(workload)) % kSlots;
  }

  /// Take them before reading. What was read holds for as long as they stay the same.
  uint64_t of_slot(size_t slot) const { return slots_[slot]; }
  uint64_t of_all() const { return all_ + slots_[kRangesSlot]; }
  /// Moves with every other.
  uint64_t total() const { return std::accumulate(slots_.begin(), slots_.end(), all_.load()); }

  void move_slot(size_t slot) { ++slots_[slot]; }
  void move_all() { ++all_; }

 private:
  static constexpr size_t kSlots = 4096, kRangesSlot = kSlots;
  std::array<std::atomic<uint64_t>, kSlots + 1> slots_{};
  std::atomic<uint64_t> all_ = 0;
};

}  // namespace hone
