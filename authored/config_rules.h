// Which of an authored kernel's configs are legal, and how each is launched.
#pragma once

#include "authored/definition.h"
#include "authored/sampler.h"

namespace hone::authored {

/// Its methods take each knob's value, then each constant's, then the device's multiprocessors.
class ConfigRules {
 public:
  ConfigRules(const Definition& definition, std::span<const std::string> constants);

  const std::vector<Knob>& knobs() const { return knobs_; }
  Objection why_illegal(std::span<const double> values, const Device& device) const;
  /// Of a legal config: only its grid, block and shared bytes.
  Kernel launch_shape(std::span<const double> values) const;
  /// The knobs' places in `start` are not read.
  std::vector<Values> draw(const Values& start, const Device& device, size_t count) const;

  /// Throws kBadInput, with the line, if no config passes the rules, or if one of those that it
  /// tries makes an expression divide by zero or give an extent that is no whole number.
  void check_soundness(const Values& start) const;

 private:
  Condition condition_on(std::span<const Expression> expressions,
                         std::function<bool(std::span<const double>)> holds) const;
  std::vector<Condition> rule_conditions() const;

  std::vector<Knob> knobs_;
  std::vector<Expression> rules_, grid_, block_, shared_bytes_;
};

}  // namespace hone::authored
