// Seeded draws of ranged workloads, and of configs for them.
#pragma once

#include "tests/support/random_attention.h"
#include "tests/support/random_workloads.h"
#include "workload/range.h"

namespace hone::test {

class RangeDraws {
 public:
  explicit RangeDraws(uint64_t seed) : engine_(seed), layers_(seed), attentions_(seed) {}

  /// A range and a legal config of `family`. Nothing if it serves none on the device.
  std::optional<std::pair<Workload, Config>> for_family(const Template& family,
                                                        const Device& device) {
    const bool for_cpu = device.kind == DeviceKind::kCpu;
    for (int draws = 0; draws < 3000; ++draws) {
      const Workload top =
          is_for_attention(family) ? attentions_.workload(for_cpu) : layers_.workload(for_cpu);
      if (family.why_not_for(top, device)) continue;
      const Workload range = below(top);
      if (!range.is_ranged() || family.why_not_for(range, device)) continue;
      if (const auto config = attentions_.config_for(family, range, device))
        return std::pair(range, *config);
    }
    return std::nullopt;
  }

  /// Each free size stays, or ranges from 1 or from anywhere. It is `top` if that is impossible.
  Workload below(const Workload& top) {
    std::vector<int64_t> least;
    for (const auto& [name, value] : top.op().free_sizes()) {
      const auto any = static_cast<int64_t>(1 + engine_() % static_cast<uint64_t>(value));
      least.push_back(std::array{value, int64_t{1}, any}.at(engine_() % 3));
    }
    try {
      return {top, least};
    } catch (const Error&) {
      return top;
    }
  }

 private:
  std::mt19937_64 engine_;
  WorkloadDraws layers_;
  AttentionDraws attentions_;
};

}  // namespace hone::test
