#pragma once

#include <string>

#include "workload/workload.h"

namespace hone {

inline constexpr const char* kHostReferencePath = "check/host_reference.cpp";

/// That file, for a workload whose reference runs on the host. It defines the two
/// functions that files/case.inc declares.
std::string host_reference_source(const Workload& workload);

}  // namespace hone
