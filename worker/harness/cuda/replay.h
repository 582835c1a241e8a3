// Many calls in a CUDA graph, with other work between them whose own time is taken off.
#pragma once

#include <chrono>

#include "runtime/cuda/stream_timer.h"
#include "worker/harness/rig.h"

namespace hone {

/// A library that plans on another thread can spoil a capture, so a failure is tried again.
CudaOwner<CUgraphExec> capture_patiently(CUstream stream, const Call& enqueue);

/// Work that changes what the caches hold, ahead of one call in every `period`.
class Interlude {
 public:
  /// The timer must outlive this, and this the replays.
  Interlude(StreamTimer& timer, Call work, int period);

  std::unique_ptr<Replay> record(const Call& call, int launches);
  /// Of the work by itself. It is measured again when it has grown old, as clocks drift.
  double own_us();

 private:
  StreamTimer& timer_;
  Call work_;
  int period_;
  CudaOwner<CUgraphExec> alone_;
  double own_us_ = 0;
  std::chrono::steady_clock::time_point measured_;
};

}  // namespace hone
