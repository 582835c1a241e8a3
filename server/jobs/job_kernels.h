// The authored kernels that come with a job. Only such a job runs authored code, and only on
// workers that have opted in.
#pragma once

#include "schedule_db/reader.h"
#include "server/jobs/job_wire.h"

namespace hone::server {

/// As plan_job. It also throws kBadInput unless each authored workload has its kernel, and each
/// kernel is sound and has a task to serve.
JobPlan plan_job_with_kernels(const v1::JobSpec& spec, std::string_view source,
                              std::span<const std::string> definitions, const Catalogue& catalogue);
JobPlan restore_plan_with_kernels(const StoredJob& job, const ScheduleReader& db);

}  // namespace hone::server
