// The authored kernels that come with a job. Only such a job runs authored code, and only on
// workers that have opted in.
#pragma once

#include "server/jobs/job_plan.h"

namespace hone::server {

/// Throws kBadInput for too many, or for one that is unsound.
std::vector<authored::SharedKernel> load_job_kernels(std::span<const std::string> definitions,
                                                     const Operators& operators);

/// Throws kBadInput unless each authored workload has its kernel, and each kernel has a task whose
/// configs its rules can give.
void check_kernels_match_tasks(const JobPlan& plan);

}  // namespace hone::server
