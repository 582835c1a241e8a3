#include "ops/shortcut/reference.h"

#include "ops/operators.h"
#include "ops/shortcut/shortcut_conv.h"
#include "workload/reference.h"

namespace hone {

using portable::ShortcutJob;

static_assert(ShortcutJob::kFirstWeights == static_cast<int>(TwoLayers::kFirstWeights) &&
              ShortcutJob::kFirstBias == static_cast<int>(TwoLayers::kFirstBias) &&
              ShortcutJob::kFirstInput == static_cast<int>(ShortcutConv::kFirstInput));

const ReferenceCode& ShortcutConv::reference_code() {
  static const std::string source = reference_source("shortcut/reference.h");
  static const ReferenceCode code = ReferenceCode::of<ShortcutJob>("ShortcutJob", source);
  return code;
}

Reference ShortcutConv::reference() const {
  const portable::LinearJob last = second.job();
  return {reference_code(), ShortcutJob{{first.job(), last}},
          portable::squares::count(last) * last.lanes};
}

}  // namespace hone
