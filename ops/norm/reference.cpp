#include "ops/norm/reference.h"

#include "ops/norm/norm.h"
#include "ops/operators.h"
#include "workload/reference.h"

namespace hone {

static_assert(portable::NormJob::kSoftmax == static_cast<int>(NormKind::kSoftmax) &&
              portable::NormJob::kResidual == static_cast<int>(Norm::kResidual) &&
              portable::NormJob::kSum == static_cast<int>(Norm::kSum));

const ReferenceCode& Norm::reference_code() {
  static const std::string source = reference_source("norm/reference.h");
  static const ReferenceCode code = ReferenceCode::of<portable::NormJob>("NormJob", source);
  return code;
}

Reference Norm::reference() const {
  constexpr int64_t kThreadsOfGroup = 256;
  portable::NormJob job{.samples = samples,
                        .pixels = pixels,
                        .channels = channels,
                        .groups = groups,
                        .epsilon = epsilon,
                        .kind = static_cast<portable::NormJob::Kind>(kind),
                        .type = static_cast<portable::Type>(input_type)};
  for (const EpilogueStep& step : epilogue) {
    job.steps[job.step_count++] = {static_cast<portable::Step>(step.kind), step.a, step.b};
  }
  return {reference_code(), job, samples * groups * kThreadsOfGroup};
}

}  // namespace hone
