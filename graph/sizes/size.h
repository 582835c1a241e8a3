// A number that depends on a bucket's variables, such as the batch and the length. It is known
// exactly at every point of the bucket, so all that is asked of it has an exact answer.
#pragma once

#include <functional>
#include <set>
#include <string>

#include "graph/model/shape.h"
#include "graph/options.h"

namespace hone::sizes {

/// A range for each variable. Its top is the point where each has its greatest value.
using Box = std::vector<ExtentRange>;
using VariableSet = std::set<size_t>;

/// One padded plan cannot serve the whole box.
struct Unproven : std::exception {
  enum Cure {
    kHalves,     ///< It may hold for parts of the box.
    kEverySize,  ///< These variables must have one value.
  };
  Unproven(std::string why, Cure what, VariableSet which = {})
      : reason(std::move(why)), cure(what), variables(std::move(which)) {}
  const char* what() const noexcept override { return reason.c_str(); }

  std::string reason;
  Cure cure;
  VariableSet variables;  ///< Empty for all that the node depends on.
};

class Size {
 public:
  struct Term {
    size_t variable = 0;
    ExtentRange range;
    Scalar factor = 0;
  };

  Size(Scalar constant = 0) : base_(constant) {}  // NOLINT(google-explicit-constructor)
  static Size of_variable(const Box& box, size_t variable);
  /// Throws Unproven if it has too many points, or `function` gives NaN at one.
  static Size map(const std::vector<Size>& operands,
                  const std::function<Scalar(std::span<const Scalar>)>& function);

  bool is_constant() const { return terms_.empty(); }
  bool is(Scalar value) const { return is_constant() && base_ == value; }
  bool is_whole() const;
  Scalar least() const;
  Scalar most() const;
  Scalar top() const;
  VariableSet variables() const;

  /// With no table, it is the base plus each term's factor times its variable. A table has a value
  /// for each point of the terms' ranges, the last term's running fastest.
  Scalar base() const { return base_; }
  const std::vector<Term>& terms() const { return terms_; }
  const Values* table() const { return table_.get(); }

  friend Size operator+(const Size& left, const Size& right);
  friend Size operator*(const Size& left, const Size& right);
  friend Size operator-(const Size& left, const Size& right) { return left + right * -1; }
  friend bool operator==(const Size& left, const Size& right);

 private:
  static Size tabulated(std::vector<Term> terms, Values values);
  /// `point` has a value for each variable, by its number.
  Scalar at(const Integers& point) const;
  bool is_linear() const { return !table_ && is_whole(); }

  Scalar base_ = 0;
  std::vector<Term> terms_;  ///< By variable.
  std::shared_ptr<const Values> table_;
};

Size smaller(const Size& left, const Size& right);
Size larger(const Size& left, const Size& right);
/// Rounds down, and gives 0 for a divisor of 0.
Size quotient(const Size& dividend, const Size& divisor);

}  // namespace hone::sizes
