// An owner for each CUDA resource. All but CudaContext need a current context.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <type_traits>

#include "runtime/cuda/driver.h"

namespace hone {

struct CudaRelease {
  void operator()(CUstream stream) const { cuda().cuStreamDestroy(stream); }
  void operator()(CUevent event) const { cuda().cuEventDestroy(event); }
  void operator()(CUmodule module) const { cuda().cuModuleUnload(module); }
  void operator()(CUgraph graph) const { cuda().cuGraphDestroy(graph); }
  void operator()(CUgraphExec graph) const { cuda().cuGraphExecDestroy(graph); }
};

template <class Handle>
using CudaOwner = std::unique_ptr<std::remove_pointer_t<Handle>, CudaRelease>;

/// It never waits for the default stream.
CudaOwner<CUstream> make_stream();
CudaOwner<CUevent> make_event();
CudaOwner<CUmodule> load_module(const std::string& binary);
CUfunction find_function(CUmodule module, const std::string& entry);
/// What `enqueue` puts on `stream`. Other threads may use CUDA meanwhile.
CudaOwner<CUgraph> capture(CUstream stream, const std::function<void()>& enqueue);
CudaOwner<CUgraphExec> instantiate(CUgraph graph, CUstream stream);
/// Both, for a graph that is only replayed.
CudaOwner<CUgraphExec> capture_graph(CUstream stream, const std::function<void()>& enqueue);
/// Whether what is queued there goes into a graph.
bool is_capturing(CUstream stream);

/// A hold on a device's primary context, which it makes current.
class CudaContext {
 public:
  explicit CudaContext(int ordinal);
  CudaContext(const CudaContext&) = delete;
  CudaContext& operator=(const CudaContext&) = delete;
  ~CudaContext();

  void make_current() const;
  CUdevice device() const { return device_; }

 private:
  CUdevice device_ = 0;
  CUcontext context_ = nullptr;
};

class DeviceMemory {
 public:
  explicit DeviceMemory(int64_t bytes);
  DeviceMemory(const DeviceMemory&) = delete;
  DeviceMemory& operator=(const DeviceMemory&) = delete;
  ~DeviceMemory();

  uint64_t address() const { return address_; }

 private:
  CUdeviceptr address_ = 0;
};

/// Device memory that is followed by unmapped addresses, so a kernel that reads past it faults.
class FencedDeviceMemory {
 public:
  FencedDeviceMemory(CUdevice device, int64_t bytes);
  FencedDeviceMemory(const FencedDeviceMemory&) = delete;
  FencedDeviceMemory& operator=(const FencedDeviceMemory&) = delete;
  ~FencedDeviceMemory() { release(); }

  uint64_t end() const { return base_ + mapped_bytes_; }

 private:
  void release();

  CUdeviceptr base_ = 0;
  size_t reserved_bytes_ = 0;
  size_t mapped_bytes_ = 0;
};

}  // namespace hone
