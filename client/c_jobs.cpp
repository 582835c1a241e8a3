// The C functions that speak JSON: jobs and devices.
#include <google/protobuf/util/json_util.h>

#include "client/c_boundary.h"
#include "common/text.h"
#include "graph/import.h"
#include "graph/limits.h"
#include "hone/v1/tuning_service.pb.h"
#include "kernel_file/kernel_file.h"
#include "workload/wire.h"

namespace hone {
namespace {

char* json_for_caller(const google::protobuf::Message& message) {
  google::protobuf::util::JsonPrintOptions options;
  options.preserve_proto_field_names = true;
  std::string json;
  if (!google::protobuf::util::MessageToJsonString(message, &json, options).ok()) {
    fail(ErrorKind::kFailed, "the reply cannot be written as JSON");
  }
  return copy_for_caller(json);
}

v1::JobSpec read_spec(const char* json) {
  if (std::strlen(json) > kMaxSourceBytes) {
    bad_input("the job's spec is past the limit of {} MiB", kMaxSourceBytes >> 20);
  }
  v1::JobSpec spec;
  const auto status = google::protobuf::util::JsonStringToMessage(json, &spec);
  if (!status.ok()) bad_input("the job's spec is wrong: {}", std::string(status.message()));
  return spec;
}

int64_t submit_kernel_file(const Store& store, v1::JobSpec spec, const char* path) {
  const authored::SharedKernel kernel =
      authored::read_kernel_file(path, {}, store.catalogue().operators);
  if (spec.workloads().empty()) {
    for (const Workload& workload : kernel->workloads()) spec.add_workloads(to_text(workload));
  }
  if (spec.device().empty())
    spec.set_device(kernel->device_kind() == DeviceKind::kCpu ? "cpu" : "cuda");
  return open_store(store.address(), authored::with_kernels(store.catalogue(), {&kernel, 1}))
      ->submit(spec, "")
      .job();
}

}  // namespace
}  // namespace hone

hone_status hone_submit(hone_client* client, const char* spec, const char* source, int64_t* job) {
  return hone::as_status([&] {
    hone::Store& store = hone::required(client, "client").store();
    int64_t& result = hone::required(job, "job");
    hone::v1::JobSpec message = hone::read_spec(&hone::required(spec, "spec"));
    if (source != nullptr && message.name().empty()) {
      message.set_name(hone::clean_text(std::filesystem::path(source).filename().string(), 256));
    }
    result = source != nullptr && hone::authored::is_kernel_file(source)
                 ? hone::submit_kernel_file(store, message, source)
                 : store.submit(message, source == nullptr ? "" : hone::read_source(source)).job();
  });
}

hone_status hone_job_status(hone_client* client, int64_t job, char** status) {
  return hone::as_status([&] {
    char*& result = hone::required(status, "status");
    result = hone::json_for_caller(hone::required(client, "client").store().status(job));
  });
}

hone_status hone_job_cancel(hone_client* client, int64_t job) {
  return hone::as_status([&] { hone::required(client, "client").store().cancel(job); });
}

hone_status hone_devices(hone_client* client, char** devices) {
  return hone::as_status([&] {
    char*& result = hone::required(devices, "devices");
    hone::v1::DeviceList list;
    for (const hone::Device& device : hone::required(client, "client").store().devices()) {
      *list.add_devices() = hone::to_proto(device);
    }
    result = hone::json_for_caller(list);
  });
}
