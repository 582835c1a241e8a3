#pragma once

#include <chrono>
#include <future>
#include <map>

#include "runtime/cuda/resources.h"
#include "worker/kernels/inspection.h"
#include "workload/device.h"
#include "workload/reference.h"

namespace hone {

/// Queues the kernels of worker/kernels/, and references, on one stream.
class HarnessKernels {
 public:
  /// By their names in harness_kernels. The first launch from each waits for it.
  using Binaries = std::map<std::string, std::shared_future<std::string>>;

  HarnessKernels(Binaries binaries, Device device, CUstream stream);

  CUstream stream() const { return stream_; }
  void fill(portable::Fill job);
  void hold(std::chrono::microseconds length);
  /// Its first call must not be captured.
  void run_other_layer(double least_us);
  void write_late(portable::LateWrite job);
  void reference(Reference job, portable::Buffers buffers);
  void compare(portable::Comparison job, uint64_t tally_address);
  void digest(portable::Ranges ranges, uint64_t digests_address);

 private:
  struct Grid {
    int64_t columns = 1, rows = 1, threads = 256, shared_bytes = 0;
    bool dependent_launch = false;
  };
  /// Threads enough for `items`, up to what the device holds at once.
  Grid grid_for(int64_t items, int64_t rows = 1) const;
  CUfunction function(const std::string& entry);
  void launch(const std::string& entry, Grid grid, void* first, void* second = nullptr);

  Device device_;
  CUstream stream_;
  Binaries binaries_;
  std::vector<CudaOwner<CUmodule>> modules_;
  std::map<std::string, CUfunction> functions_;
};

}  // namespace hone
