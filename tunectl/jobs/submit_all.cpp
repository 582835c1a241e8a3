#include "tunectl/jobs/submit_all.h"

#include <nlohmann/json.hpp>
#include <set>

#include "client/device_flag.h"
#include "client/target.h"
#include "common/error.h"
#include "graph/import.h"
#include "tunectl/jobs/follow.h"
#include "tunectl/jobs/interruption.h"
#include "tunectl/jobs/private_service.h"
#include "tunectl/print/job_output.h"

namespace hone {
namespace {

std::set<std::string> gpu_models(const CommonFlags& common) {
  std::set<std::string> names;
  std::string why_none = "the server has no GPU worker; see `tunectl workers`";
  if (!common.store.is_server()) {
    const LocalDevices at_hand = local_devices();
    for (const Device& device : at_hand.devices) names.insert(device_name(device));
    why_none = at_hand.why_no_gpu;
  } else {
    const v1::WorkerList list = common.open()->workers();
    for (const v1::WorkerList::Worker& worker : list.workers()) {
      if (!worker.draining()) names.insert(worker.device());
    }
  }
  std::erase_if(names, [](const std::string& name) { return compute_capability_in(name) == 0; });
  if (names.empty()) fail(ErrorKind::kUnavailable, "--device all needs a GPU: {}", why_none);
  return names;
}

void print_jobs(const std::vector<v1::JobStatus>& jobs, const CommonFlags& common, bool detached,
                Remarks remarks) {
  auto documents = nlohmann::ordered_json::array();
  for (const v1::JobStatus& job : jobs) {
    if (common.json) {
      documents.push_back(job_json(job));
    } else if (detached) {
      fmt::print("{}\n", job.job());
    } else {
      fmt::print("Job {} {} on {}\n\n{}\n", job.job(), to_text(job.state()), job.device(),
                 results_table(job, common.catalogue.operators, remarks));
    }
  }
  if (common.json) print_json({{"jobs", documents}});
}

}  // namespace

void submit_to_every_gpu(const CommonFlags& common, v1::JobSpec spec, const Source& source,
                         const SubmitFlags& flags) {
  check_source(source.bytes, source.options, common.catalogue.operators);
  const std::set<std::string> models = gpu_models(common);
  note_interruptions();
  std::optional<PrivateService> service;
  FollowOptions following{.plain = flags.verbose};
  if (!common.store.is_server()) {
    service.emplace(common.store.database(), "cuda", flags.verbose);
    following.check = [&] { service->check_alive(); };
  }
  const std::unique_ptr<Store> server =
      open_store(service ? service->address() : common.store, common.catalogue);
  std::vector<v1::JobStatus> jobs;
  for (const std::string& model : models) {
    spec.set_device(model);
    jobs.push_back(server->submit(spec, source.bytes));
  }
  if (flags.detach) return print_jobs(jobs, common, true, remarks_for(flags.tuning));
  for (v1::JobStatus& job : jobs) {
    const int64_t number = job.job();
    if (!was_interrupted()) job = follow_job(*server, number, following);
    if (!has_ended(job.state())) job = server->cancel(number);
  }
  print_jobs(jobs, common, false, remarks_for(flags.tuning));
  for (const v1::JobStatus& job : jobs) {
    if (job.state() == v1::STATE_DONE) continue;
    fail(ErrorKind::kFailed, "job {} ended as {}: {}", job.job(), to_text(job.state()),
         job.message());
  }
}

}  // namespace hone
