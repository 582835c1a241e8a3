#include "server/jobs/job_kernels.h"

#include <algorithm>

#include "authored/kernel_operator.h"
#include "authored/limits.h"
#include "common/error.h"

namespace hone::server {

namespace {

std::vector<authored::SharedKernel> load_job_kernels(std::span<const std::string> definitions,
                                                     const Operators& operators) {
  if (definitions.size() > authored::kMaxKernelsInJob) {
    bad_input("a job takes at most {} kernels", authored::kMaxKernelsInJob);
  }
  std::vector<authored::SharedKernel> kernels;
  for (const std::string& definition : definitions)
    kernels.push_back(authored::load_kernel(definition, operators));
  return kernels;
}

void check_kernels_match_tasks(const JobPlan& plan) {
  std::vector<Workload> workloads;
  for (const PlannedTask& task : plan.tasks) {
    const Workload& workload =
        workloads.emplace_back(authored::with_reference(task.workload, plan.kernels));
    if (const auto* own = workload.as<authored::KernelOperator>(); own != nullptr && !own->judge) {
      bad_input("{} is an authored kernel; to tune it, an author submits its file",
                own->fields.name);
    }
  }
  for (const authored::SharedKernel& kernel : plan.kernels) {
    const Device device = kernel->device_kind() == DeviceKind::kCpu ? Device{} : typical_device(90);
    const auto takes = [&](const Workload& workload) {
      return !kernel->why_not_for(workload, device);
    };
    const auto first = std::ranges::find_if(workloads, takes);
    if (first != workloads.end()) {
      kernel->check_rules(*first);
    } else if (!workloads.empty()) {
      const auto same = std::ranges::find(workloads, kernel->subject(), authored::subject_of);
      const Workload& example = same == workloads.end() ? workloads.front() : *same;
      bad_input("{} applies to none of the tasks; not to \"{}\", since {}", kernel->name(),
                to_text(example), kernel->why_not_for(example, device).value_or(""));
    }
  }
}

}  // namespace

JobPlan plan_job_with_kernels(const v1::JobSpec& spec, std::string_view source,
                              std::span<const std::string> definitions,
                              const Catalogue& catalogue) {
  std::vector<authored::SharedKernel> kernels = load_job_kernels(definitions, catalogue.operators);
  JobPlan plan = plan_job(spec, source, authored::with_kernels(catalogue, kernels));
  plan.kernels = std::move(kernels);
  check_kernels_match_tasks(plan);
  return plan;
}

JobPlan restore_plan_with_kernels(const StoredJob& job, const ScheduleReader& db) {
  std::vector<authored::SharedKernel> kernels = db.kernels().of_job(job.id);
  JobPlan plan = restore_plan(job, authored::with_kernels(db.catalogue(), kernels));
  plan.kernels = std::move(kernels);
  return plan;
}

}  // namespace hone::server
