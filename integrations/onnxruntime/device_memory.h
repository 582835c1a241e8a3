// A device's memory, as ONNX Runtime allocates and copies it. Any thread may use these.
#pragma once

#include <map>
#include <mutex>

#include "integrations/onnxruntime/api.h"
#include "runtime/discovery.h"
#include "runtime/queue.h"

namespace hone::ort {

/// The device is opened at its first use, since ONNX Runtime makes one of these for every GPU.
class DeviceMemory : public OrtAllocator {
 public:
  explicit DeviceMemory(LocalDevice target);
  DeviceMemory(const DeviceMemory&) = delete;
  ~DeviceMemory();

  const LocalDevice& target() const { return target_; }
  /// Null for the CPU, whose memory ONNX Runtime looks after.
  const OrtMemoryInfo* info() const { return info_; }
  /// Between any two of the host's and the device's memory. It waits.
  void copy(void* to, const void* from, size_t bytes);

 private:
  const Processor& processor();
  void* allocate(size_t bytes);
  void keep_for_later(void* address);

  struct Block {
    std::shared_ptr<void> memory;
    size_t bytes = 0;
  };

  LocalDevice target_;
  Ort::MemoryInfo info_{nullptr};
  std::once_flag opened_;
  std::shared_ptr<Processor> processor_;
  std::unique_ptr<Queue> queue_;
  std::mutex mutex_;
  std::map<void*, Block> in_use_;
  /// Every run allocates its outputs, and the driver takes longer over that than over a pass.
  std::multimap<size_t, Block> spare_;
};

using DeviceMemories = std::vector<std::unique_ptr<DeviceMemory>>;

/// Copies to, from and between these GPUs, which must outlive it. ONNX Runtime releases it.
OrtDataTransferImpl* new_data_transfer(const DeviceMemories& gpus);

}  // namespace hone::ort
