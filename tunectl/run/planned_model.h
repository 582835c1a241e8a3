// What `run` and `build` both do with a model.
#pragma once

#include "engine/compiler/weights/weights.h"
#include "engine/served_kernels.h"
#include "tunectl/run/data.h"

namespace hone {

struct PlannedModel {
  /// `data` settles the extents that the model leaves open. It prints the model's notices.
  PlannedModel(const CommonFlags& where, const SourceOptions& source, const RunFlags& flags,
               const NamedArrays& data);

  /// First tunes what is missing, if the flags ask, and last takes the fusions that pay. Call it
  /// before this process uses the GPU, so that the worker has that to itself.
  engine::ServedKernels kernels(const CommonFlags& where, const RunFlags& flags,
                                const LocalDevice& target, engine::Weights& weights);

  engine::Plans plans;
};

}  // namespace hone
