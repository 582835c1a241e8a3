#include "graph/sizes/size.h"

#include <algorithm>
#include <cmath>
#include <map>

namespace hone::sizes {
namespace {

constexpr int64_t kMostTablePoints = 1 << 18;

bool is_integer(Scalar value) { return std::isfinite(value) && value == std::trunc(value); }
int64_t width_of(const Size::Term& term) { return term.range.most - term.range.least + 1; }

/// Calls `visit` at each point of the terms' ranges, in a table's order.
template <class Visit>
void for_each_point(const std::vector<Size::Term>& terms, Visit visit) {
  Integers point(terms.empty() ? 0 : terms.back().variable + 1);
  for (const Size::Term& term : terms) point[term.variable] = term.range.least;
  while (true) {
    visit(point);
    auto term = terms.rbegin();
    for (; term != terms.rend() && ++point[term->variable] > term->range.most; ++term) {
      point[term->variable] = term->range.least;
    }
    if (term == terms.rend()) return;
  }
}

/// With the factors of a variable added up.
std::vector<Size::Term> terms_of(const std::vector<Size>& sizes) {
  std::map<size_t, Size::Term> found;
  for (const Size& size : sizes) {
    for (const Size::Term& term : size.terms()) {
      const auto [entry, added] = found.try_emplace(term.variable, term);
      if (!added) entry->second.factor += term.factor;
    }
  }
  std::vector<Size::Term> terms;
  for (const auto& entry : found) terms.push_back(entry.second);
  return terms;
}

void drop_idle_terms(std::vector<Size::Term>& terms) {
  std::erase_if(terms, [](const Size::Term& term) { return term.factor == 0; });
}

}  // namespace

Size Size::of_variable(const Box& box, size_t variable) {
  if (box[variable].is_single()) return static_cast<Scalar>(box[variable].most);
  Size size;
  size.terms_.push_back({variable, box[variable], 1});
  return size;
}

Size Size::map(const std::vector<Size>& operands,
               const std::function<Scalar(std::span<const Scalar>)>& function) {
  std::vector<Term> terms = terms_of(operands);
  Scalar points = 1;
  VariableSet variables;
  for (const Term& term : terms) {
    points *= width_of(term);
    variables.insert(term.variable);
  }
  if (points > kMostTablePoints) {
    throw Unproven("a size takes too many values", Unproven::kHalves, variables);
  }
  Values values, given(operands.size());
  for_each_point(terms, [&](const Integers& point) {
    for (size_t i = 0; i < given.size(); ++i) given[i] = operands[i].at(point);
    values.push_back(function(given));
    if (std::isnan(values.back())) {
      throw Unproven("it has no value at some sizes", Unproven::kHalves, variables);
    }
  });
  return tabulated(std::move(terms), std::move(values));
}

Size Size::tabulated(std::vector<Term> terms, Values values) {
  if (std::ranges::count(values, values[0]) == std::ssize(values)) return values[0];
  Size size(values[0]);
  size.terms_ = std::move(terms);
  size_t stride = 1;
  for (auto term = size.terms_.rbegin(); term != size.terms_.rend(); ++term) {
    term->factor = values[stride] - values[0];
    size.base_ -= term->factor * term->range.least;
    stride *= width_of(*term);
  }
  bool fits = std::ranges::all_of(values, is_integer);
  auto value = values.begin();
  for_each_point(size.terms_,
                 [&](const Integers& point) { fits = fits && size.at(point) == *value++; });
  if (fits) {
    drop_idle_terms(size.terms_);
  } else {
    size.table_ = std::make_shared<Values>(std::move(values));
  }
  return size;
}

Scalar Size::at(const Integers& point) const {
  Scalar sum = base_;
  int64_t index = 0;
  for (const Term& term : terms_) {
    sum += term.factor * point[term.variable];
    index = index * width_of(term) + point[term.variable] - term.range.least;
  }
  return table_ ? (*table_)[index] : sum;
}

bool Size::is_whole() const {
  return table_ ? std::ranges::all_of(*table_, is_integer) : is_integer(base_);
}

Scalar Size::least() const {
  if (table_) return std::ranges::min(*table_);
  Scalar sum = base_;
  for (const Term& term : terms_) {
    sum += term.factor * (term.factor > 0 ? term.range.least : term.range.most);
  }
  return sum;
}

Scalar Size::most() const { return table_ ? std::ranges::max(*table_) : -(*this * -1).least(); }

Scalar Size::top() const {
  if (table_) return table_->back();
  Scalar sum = base_;
  for (const Term& term : terms_) sum += term.factor * term.range.most;
  return sum;
}

VariableSet Size::variables() const {
  VariableSet variables;
  for (const Term& term : terms_) variables.insert(term.variable);
  return variables;
}

Size operator+(const Size& left, const Size& right) {
  if (!left.is_linear() || !right.is_linear()) {
    return Size::map({left, right}, [](auto x) { return x[0] + x[1]; });
  }
  Size sum(left.base_ + right.base_);
  sum.terms_ = terms_of({left, right});
  drop_idle_terms(sum.terms_);
  return sum;
}

Size operator*(const Size& left, const Size& right) {
  if (left.is(1)) return right;
  if (left.is_constant() && !right.is_constant()) return right * left;
  if (!left.is_linear() || !right.is_linear() || !right.is_constant()) {
    return Size::map({left, right}, [](auto x) { return x[0] * x[1]; });
  }
  Size scaled = left;
  scaled.base_ *= right.base_;
  for (Size::Term& term : scaled.terms_) term.factor *= right.base_;
  drop_idle_terms(scaled.terms_);
  return scaled;
}

bool operator==(const Size& left, const Size& right) {
  if (left.is_constant() || right.is_constant()) {
    return left.is_constant() && right.is(left.base_);
  }
  return (left.table_ && left.table_ == right.table_) || (left - right).is(0);
}

Size smaller(const Size& left, const Size& right) {
  const Size excess = left - right;
  if (excess.most() <= 0) return left;
  if (excess.least() >= 0) return right;
  return Size::map({left, right}, [](auto x) { return std::min(x[0], x[1]); });
}

Size larger(const Size& left, const Size& right) { return smaller(left * -1, right * -1) * -1; }

Size quotient(const Size& dividend, const Size& divisor) {
  if (divisor.is(1)) return dividend;
  return Size::map({dividend, divisor},
                   [](auto x) { return x[1] == 0 ? 0 : std::floor(x[0] / x[1]); });
}

}  // namespace hone::sizes
