#include "worker/harness/rig.h"

#include <set>

#include "common/error.h"

namespace hone {

Recipe harness_kernels(int compute_capability, const Operators& operators) {
  Recipe recipe{.target = fmt::format("sm_{}", compute_capability)};
  recipe.source = portable_file("portable/values.h");
  recipe.source += harness_source("kernels/inspection.h");
  recipe.source += harness_source("kernels/entries.cuh");
  std::set<std::string_view> added;
  for (const OperatorType& type : operators.types) {
    if (type.reference != nullptr && added.insert(type.reference->name).second)
      recipe.source += type.reference->source;
  }
  return recipe;
}

#ifndef HONE_HAS_CUDA
std::unique_ptr<Rig> make_cuda_rig(const LocalDevice&, const BinaryCache&, const Catalogue&) {
  fail(ErrorKind::kUnavailable, "hone-runner was built without CUDA");
}
#endif

}  // namespace hone
