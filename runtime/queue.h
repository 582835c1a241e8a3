// A device's own stream of work. Every call, and destruction, is for within Processor::enter.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "runtime/processor.h"

namespace hone {

/// Puts work on a stream, which is a CUstream, or null on the CPU.
using Work = std::function<void(void* stream)>;

/// Steps in order, cheap to repeat: on a GPU, one CUDA graph.
class Recording {
 public:
  virtual ~Recording() = default;

  /// A stream that is being captured gets the steps themselves.
  virtual void launch(void* stream) const = 0;
  /// Tells it that a step, which launches `kernel` and no other, has other addresses from here on.
  /// Launches that are queued already keep theirs.
  virtual void rebind(size_t step, const Kernel& kernel, const DeviceAddresses& addresses) = 0;
};

class Queue {
 public:
  virtual ~Queue() = default;

  virtual void* stream() const = 0;
  /// Between any two of the host's and the device's memory.
  virtual void copy(void* to, const void* from, int64_t bytes, void* stream) const = 0;
  /// Whether the memory is the device's own, so that kernels may use it in place.
  virtual bool is_local(const void* address) const = 0;
  /// Whether what is queued there goes into the caller's CUDA graph.
  virtual bool is_captured(void* stream) const = 0;
  virtual std::unique_ptr<Recording> record(std::vector<Work> steps) const = 0;
  /// Whether a step may start before the one ahead of it has ended.
  virtual bool overlaps_steps() const = 0;
  /// The microseconds that one of `repeats` takes, in each of up to `count` samples. Never empty.
  virtual std::vector<double> sample_us(const Work& work, int repeats, int count) const = 0;
};

std::unique_ptr<Queue> open_queue(const Processor& processor);
std::unique_ptr<Queue> open_cuda_queue(int gpu);

}  // namespace hone
