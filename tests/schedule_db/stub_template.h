// A template of any version, whose kernels are only labels.
#pragma once

#include <limits>

#include "tests/support/builtin.h"

namespace hone::test {

/// "simt", with one knob. Its fallback is tile 0, and it refuses tile 1.
class StubTemplate final : public Template {
 public:
  StubTemplate(std::string its_hash, int its_epoch)
      : hash_(std::move(its_hash)), epoch_(its_epoch) {}

  Catalogue catalogue() const { return catalogue_of({this}); }

  std::string_view name() const override { return "simt"; }
  const std::string& hash() const override { return hash_; }
  int epoch() const override { return epoch_; }
  bool takes_ranges() const override { return true; }
  Objection why_not_applicable(const Workload&, const Device&) const override { return {}; }
  std::vector<Knob> knobs(const Workload&, const Device&) const override {
    return {{"tile", {0, 1, 2, 3, 4, 5, 6, 7}}};
  }
  Objection check(const Workload&, const Device&, const Config& config) const override {
    return config.at("tile") == 1 ? Objection("it is refused") : std::nullopt;
  }
  Estimate estimate(const Workload&, const Device&, const Config& config) const override {
    // Nothing but tile 0 is ever a fallback.
    return {.latency_us = config.at("tile") == 0 ? 1 : std::numeric_limits<double>::infinity()};
  }
  Recipe recipe(const Workload& workload, const Device&, const Config& config) const override {
    if (config.at("tile") != 0)
      return {.workload = to_text(workload), .source = "mended " + to_text(config)};
    return {.workload = to_text(workload), .source = "fallback", .workspace_bytes = 64};
  }

 private:
  std::string hash_;
  int epoch_;
};

inline const StubTemplate kFirstVersion("one", 1), kChangedVersion("two", 1),
    kMendedVersion("two", 2);

}  // namespace hone::test
