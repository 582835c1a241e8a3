// A template with no kernel, and a made-up device to time any template's configs on.
#pragma once

#include <cmath>
#include <cstdint>
#include <string>

#include "tests/support/builtin.h"

namespace hone::test {

/// Four knobs and 756 legal configs. Its estimate is least at a=2 b=5 c=0 d=0.
class ToyTemplate : public Template {
 public:
  explicit ToyTemplate(std::string name = "toy") : name_(std::move(name)) {}

  std::string_view name() const override { return name_; }
  const std::string& hash() const override { return version; }

  bool takes_ranges() const override { return true; }

  Objection why_not_applicable(const Workload& workload, const Device& /*device*/) const override {
    return workload.as<Dense>() == nullptr ? Objection("it takes dense layers only") : std::nullopt;
  }

  std::vector<Knob> knobs(const Workload& /*workload*/, const Device& /*device*/) const override {
    return {{"a", {0, 1, 2, 3, 4, 5, 6, 7}},
            {"b", {0, 1, 2, 3, 4, 5, 6, 7}},
            {"c", {0, 1, 2, 3}},
            {"d", {0, 1, 2}}};
  }

  Objection check(const Workload& /*workload*/, const Device& /*device*/,
                  const Config& config) const override {
    return config.at("a") + config.at("b") == 14 ? Objection("it is too large") : std::nullopt;
  }

  Estimate estimate(const Workload& workload, const Device& /*device*/,
                    const Config& config) const override {
    const auto knob = [&](const char* name) { return static_cast<double>(config.at(name)); };
    const double away = std::abs(knob("a") - 2) + std::abs(knob("b") - 5) + knob("c") + knob("d");
    return {.latency_us = static_cast<double>(linear(workload).output_rows()) * (1 + 0.04 * away),
            .threads = 128,
            .tile_m = std::exp2(knob("a")),
            .tile_n = std::exp2(knob("b"))};
  }

  Recipe recipe(const Workload& /*workload*/, const Device& /*device*/,
                const Config& /*config*/) const override {
    return {};
  }

  std::string version = "1";

 private:
  std::string name_;
};

/// From -1 to 1, and fixed by the text.
inline double scatter(std::string_view text) {
  uint64_t state = 0;
  for (const char letter : text) {
    state = (state + static_cast<uint8_t>(letter)) * 0x9e3779b97f4a7c15U;
    state ^= state >> 29;
  }
  return static_cast<double>(state % 2001) / 1000 - 1;
}

/// The estimate, off by up to 20% for each knob's value and 2% for the whole config. The errors are
/// the same for every workload, so there is something to learn.
inline double simulated_us(const Workload& workload, const Device& device,
                           const Candidate& candidate) {
  const std::string name(candidate.family->name());
  double log_error = 0.02 * scatter(to_text(candidate.config));
  for (const auto& [knob, value] : candidate.config) {
    log_error += 0.2 * scatter(name + knob + std::to_string(value));
  }
  return candidate.family->estimate(workload, device, candidate.config).latency_us *
         std::exp(log_error);
}

}  // namespace hone::test
