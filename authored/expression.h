// Arithmetic on named numbers, for shapes, launches and rules. Any thread may evaluate one.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace hone::authored {

class Expression {
 public:
  /// `where` begins its messages. Throws kBadInput if it cannot be read.
  Expression(const std::string& text, const std::string& where, std::span<const std::string> names);

  /// Takes a value for each name. NaN if it divides by zero, other than in a part that `and` or
  /// `or` has no need of.
  double operator()(std::span<const double> values) const;
  /// The same, but throws kBadInput for a division by zero.
  double number(std::span<const double> values) const;
  /// Throws for a fraction too, and for less than `least`.
  int64_t whole_number(std::span<const double> values, int64_t least) const;

  /// The indices of the names in it.
  const std::vector<size_t>& used() const;
  /// Such as `kernel.toml:7: "rows / 2"`.
  const std::string& label() const;
  /// Such as " with A=1, B=2"; empty if it has no names.
  std::string with(std::span<const double> values) const;

 private:
  struct Parsed;
  std::shared_ptr<Parsed> parsed_;
};

}  // namespace hone::authored
