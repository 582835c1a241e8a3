#include "authored/expression.h"

#include <fmt/format.h>
#include <muParser.h>

#include <cmath>
#include <functional>
#include <limits>
#include <mutex>

#include "authored/expression_syntax.h"
#include "common/error.h"
#include "common/text.h"

namespace hone::authored {
namespace {

constexpr double kUndefined = std::numeric_limits<double>::quiet_NaN();

double quotient(double a, double b) { return b == 0 ? kUndefined : a / b; }

template <class Compare>
double compared(double a, double b) {
  return std::isunordered(a, b) ? kUndefined : static_cast<double>(Compare()(a, b));
}

double truth(double value) { return compared<std::not_equal_to<>>(value, 0); }

template <class Compare>
double extreme(const double* values, int count) {
  double chosen = values[0];
  for (const double value : std::span(values, static_cast<size_t>(count))) {
    if (std::isnan(value) || Compare()(value, chosen)) chosen = value;
  }
  return chosen;
}

/// The library's own operators would let a division by zero pass through a comparison.
void define_language(mu::Parser& parser) {
  parser.ClearFun();
  parser.ClearConst();
  parser.EnableBuiltInOprt(false);
  const auto binary = [&](const char* sign, unsigned rank, mu::fun_type2 apply) {
    parser.DefineOprt(sign, apply, rank, rank == mu::prPOW ? mu::oaRIGHT : mu::oaLEFT);
  };
  constexpr unsigned kShift = mu::prCMP, kCompare = mu::prCMP - 1;
  binary("||", mu::prLOR, [](double a, double b) { return truth(a == 0 ? b : a); });
  binary("&&", mu::prLAND, [](double a, double b) { return truth(truth(a) == 1 ? b : a); });
  binary("<", kCompare, compared<std::less<>>);
  binary("<=", kCompare, compared<std::less_equal<>>);
  binary(">", kCompare, compared<std::greater<>>);
  binary(">=", kCompare, compared<std::greater_equal<>>);
  binary("==", kCompare, compared<std::equal_to<>>);
  binary("!=", kCompare, compared<std::not_equal_to<>>);
  binary("<<", kShift, [](double a, double b) { return a * std::exp2(b); });
  binary(">>", kShift, [](double a, double b) { return std::floor(a / std::exp2(b)); });
  binary("+", mu::prADD_SUB, [](double a, double b) { return a + b; });
  binary("-", mu::prADD_SUB, [](double a, double b) { return a - b; });
  binary("*", mu::prMUL_DIV, [](double a, double b) { return a * b; });
  binary("/", mu::prMUL_DIV, quotient);
  binary("//", mu::prMUL_DIV, [](double a, double b) { return std::floor(quotient(a, b)); });
  binary("%", mu::prMUL_DIV, [](double a, double b) { return a - b * std::floor(quotient(a, b)); });
  binary("**", mu::prPOW, [](double a, double b) { return std::pow(a, b); });
  parser.DefineInfixOprt("!", [](double a) { return 1 - truth(a); });
  const auto unary = [&](const char* name, mu::fun_type1 apply) { parser.DefineFun(name, apply); };
  unary("ceil", [](double a) { return std::ceil(a); });
  unary("floor", [](double a) { return std::floor(a); });
  unary("abs", [](double a) { return std::abs(a); });
  unary("log2", [](double a) { return std::log2(a); });
  unary("sqrt", [](double a) { return std::sqrt(a); });
  parser.DefineFun("min", extreme<std::less<>>);
  parser.DefineFun("max", extreme<std::greater<>>);
}

std::string_view describe_syntax_error(mu::EErrorCodes code) {
  switch (code) {
    case mu::ecUNEXPECTED_VAL:
    case mu::ecUNEXPECTED_VAR:
    case mu::ecUNEXPECTED_FUN:
      return "an operator is missing";
    case mu::ecTOO_MANY_PARAMS:
    case mu::ecTOO_FEW_PARAMS:
      return "a function has the wrong number of arguments";
    case mu::ecMISSING_ELSE_CLAUSE:
    case mu::ecMISPLACED_COLON:
      return "write a choice as CONDITION ? A : B";
    case mu::ecUNEXPECTED_ARG:
      return "it has a comma outside a function";
    default:
      return "an operator or a bracket is out of place";
  }
}

}  // namespace

struct Expression::Parsed {
  std::string label;
  std::vector<size_t> used;
  std::vector<std::string> used_names;
  std::mutex mutex;  ///< For the next two.
  std::vector<double> variables;
  mu::Parser parser;
};

Expression::Expression(const std::string& text, const std::string& where,
                       std::span<const std::string> names)
    : parsed_(std::make_shared<Parsed>()) {
  parsed_->label = fmt::format("{}: \"{}\"", where, clean_text(text, 200));
  try {
    const PlainExpression plain = to_plain_expression(text, names);
    parsed_->used = plain.used;
    parsed_->variables.resize(plain.used.size());
    define_language(parsed_->parser);
    for (size_t i = 0; i < plain.used.size(); ++i) {
      parsed_->used_names.push_back(names[plain.used[i]]);
      parsed_->parser.DefineVar(fmt::format("v{}", plain.used[i]), &parsed_->variables[i]);
    }
    parsed_->parser.SetExpr(plain.text);
    parsed_->parser.Eval();
    if (parsed_->parser.GetNumResults() != 1) bad_input("it has a comma outside a function");
  } catch (const Error& error) {
    bad_input("{}: {}", label(), error.what());
  } catch (const mu::ParserError& error) {
    bad_input("{}: {}", label(), describe_syntax_error(error.GetCode()));
  }
}

double Expression::operator()(std::span<const double> values) const {
  const std::scoped_lock lock(parsed_->mutex);
  for (size_t i = 0; i < used().size(); ++i) parsed_->variables[i] = values[used()[i]];
  return parsed_->parser.Eval();
}

double Expression::number(std::span<const double> values) const {
  const double value = (*this)(values);
  if (std::isnan(value)) bad_input("{} divides by zero, or has no value{}", label(), with(values));
  return value;
}

int64_t Expression::whole_number(std::span<const double> values, int64_t least) const {
  constexpr double kGreatest = 0x1p62;
  const double value = number(values);
  if (value != std::floor(value)) {
    bad_input("{} is {:.6g}{}, which is no whole number; round it with ceil() or //", label(),
              value, with(values));
  }
  if (value < static_cast<double>(least) || value > kGreatest) {
    bad_input("{} is {}{}; it must be from {} to 2**62", label(), value, with(values), least);
  }
  return static_cast<int64_t>(value);
}

const std::vector<size_t>& Expression::used() const { return parsed_->used; }

const std::string& Expression::label() const { return parsed_->label; }

std::string Expression::with(std::span<const double> values) const {
  std::string text;
  for (size_t i = 0; i < used().size(); ++i) {
    text +=
        fmt::format("{}{}={}", i == 0 ? " with " : ", ", parsed_->used_names[i], values[used()[i]]);
  }
  return text;
}

}  // namespace hone::authored
