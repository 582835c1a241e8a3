#include "ops/linear/reference.h"

#include "ops/linear/linear.h"
#include "ops/operators.h"
#include "workload/reference.h"

namespace hone {

static_assert(static_cast<int>(portable::Step::kGate) == static_cast<int>(StepKind::kGate));
static_assert(std::extent_v<decltype(portable::LinearJob::steps)> == kMaxEpilogueSteps);
static_assert(portable::LinearJob::kQuantisation == static_cast<int>(Linear::kQuantisation));

const ReferenceCode& Linear::reference_code() {
  static const std::string source = reference_source("linear/reference.h");
  static const ReferenceCode code = ReferenceCode::of<portable::LinearJob>("LinearJob", source);
  return code;
}

portable::LinearJob Linear::job() const {
  portable::LinearJob job = geometry();
  job.input_type = static_cast<portable::Type>(input_type);
  job.weights_type = static_cast<portable::Type>(weights_type);
  job.output_type = static_cast<portable::Type>(output_type);
  // More lanes than eight spend longer in adding up their sums, and are for few outputs alone.
  constexpr int64_t kFewOutputs = 1 << 18;
  const bool is_narrow = job.depth >= 256 && portable::output_count(job) < kFewOutputs;
  job.lanes = is_narrow ? 32 : job.depth >= 32 ? 8 : 1;
  for (const EpilogueStep& step : epilogue) {
    job.steps[job.step_count++] = {static_cast<portable::Step>(step.kind), step.a, step.b};
  }
  return job;
}

Reference Linear::reference() const {
  const portable::LinearJob own = job();
  return {reference_code(), own, portable::squares::count(own) * own.lanes};
}

}  // namespace hone
