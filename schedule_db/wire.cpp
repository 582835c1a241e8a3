#include "schedule_db/wire.h"

#include "common/error.h"
#include "hone/v1/job.pb.h"
#include "workload/wire.h"

namespace hone {

v1::Record to_proto(const Record& record) {
  v1::Record message;
  message.set_id(record.id);
  message.set_device(record.key.device);
  message.set_workload(to_text(record.key.workload));
  message.set_cache(static_cast<v1::CacheMode>(record.key.cache));
  message.set_template_name(record.template_name);
  message.set_config(to_text(record.config));
  message.set_role(static_cast<v1::Role>(record.role));
  *message.mutable_result() = to_proto(record.result);
  message.set_artifact_hash(record.artifact_hash);
  message.set_deterministic(record.deterministic);
  message.set_stale(record.stale);
  message.set_timing_version(record.timing_version);
  message.set_toolchain(record.toolchain);
  message.set_created_unix_ms(record.created_unix_ms);
  message.set_job(record.job);
  message.set_workspace_bytes(record.workspace_bytes);
  message.set_arithmetic(record.arithmetic);
  message.set_imported(record.key.imported);
  message.set_pinned(record.pinned);
  message.set_invalid(record.invalid);
  if (record.range) message.set_range(to_text(*record.range));
  return message;
}

v1::Standing to_proto(const Standing& standing) {
  v1::Standing message;
  if (standing.best) *message.mutable_best() = to_proto(*standing.best);
  if (standing.best_generated) {
    *message.mutable_best_generated() = to_proto(*standing.best_generated);
  }
  if (standing.vendor) *message.mutable_vendor() = to_proto(*standing.vendor);
  return message;
}

v1::JobStatus to_proto(const StoredJob& job) {
  v1::JobStatus message;
  if (!message.ParseFromString(job.status)) {
    message.Clear();
    message.set_message("its stored status is damaged");
  }
  message.set_job(job.id);
  message.set_state(static_cast<v1::State>(job.state));
  return message;
}

std::string serialise_device(const Device& device) { return to_proto(device).SerializeAsString(); }

Device parse_device(const std::string& bytes) {
  v1::Device message;
  if (!message.ParseFromString(bytes)) bad_input("a stored device is damaged");
  return from_proto(message);
}

}  // namespace hone
