// Runs a reference that came as data, on the host, and keeps what the latest one gave.
#pragma once

#include <map>

#include "common/error.h"
#include "runtime/launcher.h"
#include "worker/binary_cache.h"
#include "worker/harness/rig.h"

namespace hone {

/// The fault of neither the worker nor the kernel on trial.
class ReferenceFailure : public Error {
 public:
  explicit ReferenceFailure(const std::string& cause) : Error(ErrorKind::kFailed, cause) {}
};

struct HostAnswer {
  std::string elements;  ///< As portable::Buffers has an output's.
  double usual_size = 0;
};

/// Of a workload that has a host reference.
Recipe reference_recipe(const Workload& workload);

class HostAnswers {
 public:
  explicit HostAnswers(BinaryCache cache) : cache_(std::move(cache)) {}

  /// For each output. The inputs are read from `bindings`, and are the same at every call for one
  /// workload. Throws ReferenceFailure.
  const std::map<Buffer, HostAnswer>& of(const Workload& workload, Rig& rig,
                                         const Bindings& bindings);

 private:
  void run(const Workload& workload, const Bindings& on_host);

  BinaryCache cache_;
  Workload workload_;
  std::map<Buffer, HostAnswer> answers_;
};

}  // namespace hone
