// What a pass will take, from its layers' records.
#pragma once

#include <optional>

#include "engine/compiler/ir/plan.h"
#include "workload/device.h"

namespace hone::engine {

/// The time of a workload's record, if it has one.
using RecordTimes = std::function<std::optional<double>(const Workload&)>;

/// Of a step that is no layer. Such kernels are not tuned, so this is an estimate.
double generic_step_us(const Device& device, int64_t moved_bytes);

/// What each layer takes beyond its record, for each byte of its weights. A record has them in the
/// L2 cache, and prefetching does not hide all of their way there.
double weights_us_per_byte(const Plan& plan, const Device& device);
int64_t weights_bytes(const Step& step);

/// Empty if a layer has no record.
std::optional<double> predicted_pass_us(const Plan& plan, const RecordTimes& records,
                                        const Device& device);

/// Below 0 if it would lose time, or has no record.
double saved_us(const Fusion& fusion, const RecordTimes& records, const Device& device);

}  // namespace hone::engine
