// What the tasks of a job share.
#pragma once

#include <limits>

#include "server/fleet/work.h"
#include "server/jobs/job_plan.h"
#include "tuner/budget.h"

namespace hone::server {

struct JobContext {
  int64_t id = 0;
  TuningOptions options;
  Device device;        ///< Set before any task is opened.
  Fleet fleet;          ///< As of now.
  Catalogue catalogue;  ///< The server's, with the job's own kernels.

  bool has_kernels() const { return !catalogue.owned.empty(); }
  /// A search with no estimates needs more trials.
  int effort() const { return has_kernels() ? 3 : 1; }

  bool has_default_budget() const { return options.time_s == 0 && options.trials == 0; }
  int default_patience() const { return effort() * tuner::default_budget(device, 1, 0).patience; }
  /// What --early-stop adds to the default patience; without limit if it is off.
  int extra_patience() const {
    if (options.early_stop < 0) return std::numeric_limits<int>::max();
    return options.early_stop == 0 ? 0 : options.early_stop - default_patience();
  }
};

}  // namespace hone::server
