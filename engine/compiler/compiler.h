// From a model to an executable. Its stages are the passes in passes/, around lowering/.
//
//   const Plans plans("resnet50.onnx", {}, false);
//   Weights weights(plans.model(), {});
//   const LocalDevice target = choose_target("cuda");
//   const ServedKernels served({}, plans, target);
//   Context context(make_executable(plans, weights, served.compile(plans), target), options);
#pragma once

#include "engine/compiler/lowering/lower.h"
#include "engine/compiler/plans.h"
#include "engine/compiler/weights/weights.h"
#include "engine/executor/executable.h"
#include "runtime/discovery.h"
#include "workload/recipe.h"

namespace hone::engine {

struct ChosenKernel {
  Recipe recipe;  ///< With a binary that the target can load, if it has kernels.
  std::string template_name;
  double latency_us = 0;  ///< Of its record; 0 for a fallback.
};

/// Where the tuned layers' kernels come from.
using KernelSource = std::function<ChosenKernel(const Workload&)>;

NodeSupport supported_nodes(const Model& model);

/// Throws kBadInput with every kind of node that cannot run, and the --output flags that stop
/// before them.
Plan make_plan(const Model& model);

/// Compiles the generic kernels. The plans and the weights must outlive the result: they are read,
/// and what depends on them alone is computed on the target, only as its constants are streamed.
Executable make_executable(const Plans& plans, Weights& weights, const KernelSource& kernels,
                           const LocalDevice& target);

}  // namespace hone::engine
