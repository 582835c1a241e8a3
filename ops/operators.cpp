#include "ops/operators.h"

#include "ops/attention/attention.h"
#include "ops/conv2d/conv2d.h"
#include "ops/dense/dense.h"
#include "ops/fused/fused_conv.h"
#include "ops/fused/separable_conv.h"
#include "ops/fused/squeeze_excite.h"
#include "ops/norm/norm.h"
#include "ops/shortcut/shortcut_conv.h"

namespace hone {

const Operators& builtin_operators() {
  static const Operators operators{
      {Conv2d::type(false), Conv2d::type(true), Dense::type(), Attention::type(),
       Norm::type(NormKind::kLayer), Norm::type(NormKind::kRms), Norm::type(NormKind::kGroup),
       Norm::type(NormKind::kSoftmax), FusedConv::type(), SeparableConv::type(),
       SqueezeExcite::type(), ShortcutConv::type()}};
  return operators;
}

std::string reference_source(std::string_view path) {
  constexpr std::string_view kInclude = "#include \"ops/";
  std::string text(reference_file(path));
  for (size_t at = text.find(kInclude); at != std::string::npos; at = text.find(kInclude, at)) {
    const size_t name = at + kInclude.size(), end = text.find('"', name);
    text.replace(at, end + 2 - at, reference_file(text.substr(name, end - name)));
  }
  return text;
}

}  // namespace hone
