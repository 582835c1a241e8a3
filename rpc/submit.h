#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "hone/v1/tuning_service.grpc.pb.h"

namespace hone {

/// Streams a job's spec and source to the server at `address`. Throws as check_status does.
v1::JobStatus upload_job(v1::TuningService::Stub& stub, const std::string& address,
                         const v1::JobSpec& spec, std::string_view source,
                         const std::vector<std::string_view>& kernels = {});

}  // namespace hone
