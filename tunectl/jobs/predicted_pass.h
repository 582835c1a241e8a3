// What a pass of a submitted model will take on the engine, from the records that its job left.
#pragma once

#include <optional>
#include <set>
#include <string>

#include "hone/v1/job.pb.h"
#include "tunectl/flags/source_options.h"
#include "workload/device.h"

namespace hone {

struct PredictedPass {
  double latency_us = 0;
  size_t steps = 0;
  std::set<std::string> workloads;  ///< Those that it runs, the fusions that pay among them.
};

/// Empty unless the source is a model at one size that the engine can run, with a record for each
/// layer.
std::optional<PredictedPass> predict_pass(const Source& source, const v1::JobStatus& status,
                                          const Device& device);

}  // namespace hone
