// Makes the calls that share some memory take turns, from whatever threads and on whatever streams.
#pragma once

#include <memory>
#include <mutex>

#include "runtime/processor.h"

namespace hone {

class Turns {
 public:
  explicit Turns(std::shared_ptr<const Processor> processor);
  Turns(const Turns&) = delete;
  ~Turns();

  /// Runs `work` within the processor's context. What it queues on `stream` starts after that of
  /// the turn before, unless either is being captured: a graph's replays are its owner's to order.
  void take(void* stream, const std::function<void()>& work);
  /// A turn that queues nothing.
  void take_on_host(const std::function<void()>& work);

 private:
  class StreamOrder;

  std::shared_ptr<const Processor> processor_;
  std::mutex mutex_;
  std::unique_ptr<StreamOrder> order_;  ///< None on the CPU.
};

/// Whether what is queued there goes into a CUDA graph. False if there is no driver.
bool is_being_captured(void* stream);

}  // namespace hone
