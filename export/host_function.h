// The C functions of an exported task.
#pragma once

#include "export/plan.h"

namespace hone {

enum class HostCall { kPack, kLaunch, kLaunchAtSize };

/// Its definition, which follows the task's kernels and their shapes.
std::string host_function(const ExportPlan& plan, size_t task, HostCall call);

}  // namespace hone
