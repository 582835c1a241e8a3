// Validates and times kernels on one device, in this process. docs/measuring.md gives the method.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "worker/counters.h"
#include "worker/harness/problem.h"
#include "worker/role.h"

namespace hone {

struct MeasureJob {
  Workload workload;
  TimingOptions timing;
  double leader_us = 0;
  bool final = false;
  bool dependent_launch = true;
  std::vector<Finalist> entries;  ///< With their binaries.
  /// Of an authored workload's kernel, unless the runner's last such job had the same workload.
  std::string definition;
};

struct Verdict {
  std::vector<TrialResult> results;  ///< One for each entry.
  /// A vendor's engine on trial was right, but breaks a rule of those that are served.
  bool only_baseline = false;
  /// The entry that made the device useless to this process. Only its result holds.
  std::optional<size_t> fatal_entry;
  Counters spent;
};

enum class Activity { kOwnWork, kLoading, kLaunching, kHostReference };

/// Is told what comes next, and for which entry, so that a crash or a hang can be charged.
using Announce = std::function<void(Activity, size_t entry)>;

class Harness {
 public:
  /// Inputs and references are kept for later jobs, up to `kept_bytes`.
  Harness(Rig& rig, Operators operators, int64_t kept_bytes, BinaryCache binaries = {{}, 0})
      : rig_(rig),
        operators_(std::move(operators)),
        problems_(rig, kept_bytes, std::move(binaries)) {}

  /// Throws for a fault that is not an entry's own.
  Verdict measure(const MeasureJob& job, const Announce& announce);
  void release_memory() { problems_.clear(); }

 private:
  Rig& rig_;
  Operators operators_;
  ProblemCache problems_;
};

}  // namespace hone
