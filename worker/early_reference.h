#pragma once

#include "catalogue/catalogue.h"

namespace hone {

/// No trial of a user's kernel is judged before its reference is compiled, which takes longer than
/// a worker does to start. So whoever starts one calls this meanwhile, and the worker finds the
/// binary in the default cache. It does nothing for other workloads, and leaves errors to the
/// worker.
void cache_reference_early(const Workload& workload, const Catalogue& catalogue);

}  // namespace hone
