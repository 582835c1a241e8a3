#include "worker/harness/rig.h"

#include "common/error.h"

namespace hone {

std::map<std::string, Recipe> harness_kernels(int compute_capability, const Operators& operators) {
  std::map<std::string, Recipe> recipes;
  const auto add = [&](const std::string& name, std::string source) {
    recipes[name] = {.target = fmt::format("sm_{}", compute_capability),
                     .source = std::move(source)};
  };
  const std::string_view values = portable_file("portable/values.h");
  add(kOwnKernels, fmt::format("{}{}{}", values, harness_source("kernels/inspection.h"),
                               harness_source("kernels/entries.cuh")));
  add(kOtherLayer, std::string(harness_source("kernels/other_layer.cuh")));
  for (const OperatorType& type : operators.types) {
    if (type.reference == nullptr) continue;
    add(type.reference->entry(), fmt::format("{}{}", values, type.reference->source));
  }
  return recipes;
}

#ifndef HONE_HAS_CUDA
std::unique_ptr<Rig> make_cuda_rig(const LocalDevice&, const BinaryCache&, const Catalogue&) {
  fail(ErrorKind::kUnavailable, "hone-runner was built without CUDA");
}
#endif

}  // namespace hone
