#include <nlohmann/json.hpp>
#include <thread>

#include "client/device_flag.h"
#include "common/error.h"
#include "common/text.h"
#include "graph/import.h"
#include "tunectl/commands.h"
#include "tunectl/jobs/follow.h"
#include "tunectl/jobs/interruption.h"
#include "tunectl/jobs/private_service.h"
#include "tunectl/jobs/submit_all.h"
#include "tunectl/print/job_output.h"
#include "worker/early_reference.h"

namespace hone {
namespace {

v1::JobSpec job_spec(const Source& source, const std::string& device,
                     const v1::TuningOptions& tuning) {
  v1::JobSpec spec;
  spec.set_name(source.name);
  spec.set_device(device);
  *spec.mutable_tuning() = tuning;
  v1::ImportOptions& options = *spec.mutable_import_options();
  for (const InputShape& input : source.options.inputs) options.add_inputs(to_text(input));
  for (const RangedInput& input : source.options.ranged_inputs) options.add_inputs(to_text(input));
  for (const int64_t batch : source.options.batches) options.add_batches(batch);
  for (const ExtentRange batch : source.options.batch_ranges) {
    options.add_batch_ranges(to_text(batch));
  }
  if (source.options.precision)
    options.set_precision(std::string(to_text(*source.options.precision)));
  if (source.options.layout) options.set_layout(std::string(to_text(*source.options.layout)));
  for (const PrecisionRule& rule : source.options.precision_for)
    options.add_precision_for(to_text(rule));
  return spec;
}

void wait_and_print(Store& server, int64_t job, const Source& source, bool json, Remarks remarks,
                    const FollowOptions& options) {
  const v1::JobStatus status = follow_job(server, job, options);
  print_outcome(has_ended(status.state()) ? status : server.cancel(job),
                server.catalogue().operators, server.devices(), json, remarks, &source);
  // Stopping a private server takes a moment, which the reader need not wait for.
  std::fflush(stdout);
}

void submit_to_server(const CommonFlags& common, const Source& source, const SubmitFlags& flags) {
  const std::unique_ptr<Store> server = common.open();
  if (const auto why = why_unknown_device(*server, common.device))
    fmt::print(stderr, "note: {}\n", *why);
  const v1::JobStatus status =
      server->submit(job_spec(source, common.device, flags.tuning), source.bytes);
  if (!flags.detach) {
    note_interruptions();
    return wait_and_print(*server, status.job(), source, common.json, remarks_for(flags.tuning),
                          {});
  }
  if (common.json) return print_json(job_json(status));
  fmt::print("{}\n", status.job());
}

void submit_privately(const CommonFlags& common, const Source& source, const SubmitFlags& flags) {
  // A bad source is refused before anything is started or created.
  const std::optional<Workload> first =
      check_source(source.bytes, source.options, common.catalogue.operators);
  // So is a bad device. With none named, the worker starts its driver while we start ours.
  const std::string worker_flag =
      common.device.empty() ? "" : tuning_target(common.device).worker_flag;
  note_interruptions();
  const std::jthread reference([&] {
    if (first) cache_reference_early(*first, common.catalogue);
  });
  PrivateService service(common.store.database(), worker_flag, flags.verbose);
  const TuningTarget target = tuning_target(common.device);
  if (!target.why_cpu.empty()) {
    fmt::print(stderr, "Tuning for the CPU, since there is no GPU to use: {}\n", target.why_cpu);
  }
  const std::unique_ptr<Store> server = open_store(service.address(), common.catalogue);
  const v1::JobSpec spec = job_spec(source, device_name(target.device), flags.tuning);
  wait_and_print(*server, server->submit(spec, source.bytes).job(), source, common.json,
                 remarks_for(flags.tuning),
                 {.plain = flags.verbose, .check = [&] { service.check_alive(); }});
}

}  // namespace

void run_submit(const CommonFlags& common, const Source& source, const SubmitFlags& flags) {
  if (flags.detach && !common.store.is_server()) {
    bad_input("--detach needs --server, since a private server ends with tunectl");
  }
  if (lower_case(common.device) == "all") {
    return submit_to_every_gpu(common, job_spec(source, "", flags.tuning), source, flags);
  }
  if (common.store.is_server()) return submit_to_server(common, source, flags);
  submit_privately(common, source, flags);
}

}  // namespace hone
