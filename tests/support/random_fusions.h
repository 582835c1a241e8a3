// Seeded workloads of the fused operators, each with a legal config.
#pragma once

#include <fmt/format.h>

#include <random>

#include "common/error.h"
#include "tests/support/builtin.h"
#include "tests/support/random_attention.h"

namespace hone::test {

inline bool is_for_pairs(const Template& family) {
  return family.name() == "separable" || family.name() == "squeeze";
}

class FusionDraws {
 public:
  explicit FusionDraws(uint64_t seed) : engine_(seed), configs_(seed) {}

  /// Nothing if the family serves no fused operator on the device.
  std::optional<std::pair<Workload, Config>> for_family(const Template& family,
                                                        const Device& device) {
    for (int draws = 0; draws < 400; ++draws) {
      const Workload drawn = workload();
      if (family.why_not_for(drawn, device)) continue;
      if (const auto config = configs_.config_for(family, drawn, device)) {
        if (!why_illegal(family, drawn, device, *config)) return std::pair(drawn, *config);
      }
    }
    return std::nullopt;
  }

  Workload workload() {
    while (true) {
      const std::string text = fmt::format(
          "{} n={} precision={}",
          pick({convolution(), convolution(), separable(), squeeze(), shortcut()}),
          pick({"1", "1", "2", "3", "1..5"}), pick({"fp16", "fp16", "bf16", "tf32", "fp32"}));
      try {
        return parse_workload(text);
      } catch (const Error&) {
        continue;  // Not all fields go together.
      }
    }
  }

 private:
  template <class Value>
  Value pick(std::initializer_list<Value> values) {
    return *(values.begin() + engine_() % values.size());
  }
  std::string image() {
    return fmt::format("h={} w={}", pick({5, 7, 13, 26, 37}), pick({7, 8, 13, 28, 70}));
  }
  std::string filter(int size) {
    return fmt::format("r={0} s={0} pad={1} stride={2}", size, size / 2, pick({1, 1, 2}));
  }
  const char* epilogue() { return pick({"none", "bias", "bias+relu", "scale+bias+silu"}); }

  std::string convolution() {
    const int channels = pick({16, 24, 64, 72, 256});
    const std::string after = pick<std::string>(
        {"", "upsample=2", "upsample=3,2", "pool=max pool_window=2",
         "pool=max pool_window=2 pool_stride=1 pool_pad=0,0,1,1",
         "pool=max pool_window=3 pool_stride=2 pool_pad=1", "pool=average pool_window=2",
         "pool=average pool_window=5,7",
         "pool=average pool_window=3 pool_stride=1 pool_pad=1 pool_padding=zeros",
         "pool=max pool_window=2 pool_pad=0,0,1,1 pool_padding=zeros",
         fmt::format("pool=max pool_window=2 pool_pad=0,0,1,1 unpooled_pitch={}", channels + 16)});
    return fmt::format("conv2d_fused {} {} {} k={} output_pitch={} epilogue={} {}", image(),
                       filter(pick({1, 3, 3, 7})),
                       pick({"c=3 input_layout=nchw source_type=f32", "c=3 source_type=f32", "c=4",
                             "c=16", "c=64", "c=200"}),
                       channels, channels + pick({0, 0, 8}),
                       pick({epilogue(), epilogue(), "bias+residual+relu"}), after);
  }
  std::string separable() {
    return fmt::format("separable_conv2d {} {} c={} k={} first_epilogue={} epilogue={}", image(),
                       filter(pick({3, 3, 5})), pick({8, 16, 72, 144, 960}),
                       pick({7, 16, 24, 80, 320}), epilogue(), pick({epilogue(), "bias+residual"}));
  }
  std::string shortcut() {
    return fmt::format(
        "shortcut_conv2d {} stride={} first_c={} c={} k={} first_epilogue={} epilogue={}",
        pick<std::string>({image(), image(), image(), "h=1 w=1", "h=2 w=9"}),
        pick({"1", "2", "2", "2,1", "1,3"}), pick({8, 64, 72, 256, 1024}), pick({16, 64, 104, 512}),
        pick({1, 7, 24, 256, 520}), pick({"none", "bias"}),
        pick({"none", "relu", "bias+relu", "bias+silu"}));
  }
  std::string squeeze() {
    return fmt::format("squeeze_excite pixels={} c={} reduced={} first_epilogue={} epilogue={}",
                       pick({1, 49, 196, 3136}), pick({8, 24, 72, 480, 1152}),
                       pick({1, 4, 6, 24, 120}), epilogue(),
                       pick({"bias+sigmoid", "scale+bias+clip(0,1)"}));
  }

  std::mt19937_64 engine_;
  AttentionDraws configs_;
};

}  // namespace hone::test
