#include "ops/operators.h"

#include "ops/attention/attention.h"
#include "ops/conv2d/conv2d.h"
#include "ops/dense/dense.h"
#include "ops/norm/norm.h"

namespace hone {

const Operators& builtin_operators() {
  static const Operators operators{{Conv2d::type(false), Conv2d::type(true), Dense::type(),
                                    Attention::type(), Norm::type(NormKind::kLayer),
                                    Norm::type(NormKind::kRms), Norm::type(NormKind::kGroup),
                                    Norm::type(NormKind::kSoftmax)}};
  return operators;
}

std::string reference_with_activations(std::string_view path) {
  constexpr std::string_view kInclude = "#include \"ops/linear/activations.h\"\n";
  std::string text(reference_file(path));
  if (const size_t at = text.find(kInclude); at != std::string::npos) {
    text.replace(at, kInclude.size(), reference_file("linear/activations.h"));
  }
  return text;
}

}  // namespace hone
