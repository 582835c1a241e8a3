// Seeded draws of small norms that reach every field, and of configs for them.
#pragma once

#include <random>

#include "catalogue/configs.h"
#include "ops/norm/norm.h"

namespace hone::test {

inline bool is_for_norms(const Template& family) { return family.name().starts_with("norm_"); }

class NormDraws {
 public:
  explicit NormDraws(uint64_t seed) : engine_(seed) {}

  /// A workload and a legal config of `family`. Nothing if it serves none on the device.
  std::optional<std::pair<Workload, Config>> for_family(const Template& family,
                                                        const Device& device) {
    for (int draws = 0; draws < 100; ++draws) {
      const Workload drawn = workload(device.kind == DeviceKind::kCpu ? 100'000 : 20'000'000);
      if (family.why_not_for(drawn, device)) continue;
      const std::vector<Config> configs = legal_configs(family, drawn, device);
      return std::pair(drawn, configs.at(below(configs.size())));
    }
    return std::nullopt;
  }

  Workload workload(int64_t most_elements) {
    using enum ElementType;
    using enum NormKind;
    while (true) {
      NormFields fields{.kind = pick({kLayer, kRms, kGroup, kSoftmax}),
                        .samples = pick({1, 2, 7, 128, 1001, 9000}),
                        .channels = pick({1, 2, 21, 64, 100, 384, 768, 4096, 11008, 50257}),
                        .epsilon = pick({1e-5F, 1e-6F, 1e-12F, 0.1F}),
                        .residual = pick({NormResidual::kNone, NormResidual::kNone,
                                          NormResidual::kAdded, NormResidual::kKept}),
                        .input_type = pick({kF32, kF16, kF16, kBf16})};
      fields.output_type = pick({fields.input_type, fields.input_type, kF32, kF16});
      if (fields.kind == kGroup) {
        fields.pixels = pick({1, 5, 49, 1024, 5003, 65536});
        fields.groups = pick({1, 3, 32});
        fields.channels = fields.groups * pick({1, 2, 4, 10, 16, 21, 200});
      }
      fields.epilogue = parse_epilogue(
          pick({"none", "scale", "scale+bias", "scale+bias+silu", "bias+gelu", "relu+scale"}));
      if (fields.elements() <= most_elements) return Norm(fields);
    }
  }

 private:
  size_t below(size_t count) { return engine_() % count; }
  template <class Value>
  Value pick(std::initializer_list<Value> values) {
    return *(values.begin() + below(values.size()));
  }

  std::mt19937_64 engine_;
};

}  // namespace hone::test
